"""Turns a photographed scene into the detector's targets and the recognizer's crops."""

import itertools
import math
import random
from collections.abc import Iterator

import cv2
import numpy as np

from shelfread.geometry import ANGLE, HEIGHT, WIDTH, Box, as_boxes, corners, enclosing, grown
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.crops import CROP_HEIGHT, MARGINS, crop_width
from shelfread.recognize.sightings import SIGNS
from shelfread.training.synthetic.camera import SIZE, worn
from shelfread.training.synthetic.phrases import log_uniform
from shelfread.training.synthetic.scenes import Scene, Word

BACKGROUND, RIM, CORE, IGNORED = range(4)
WIDTH_SHARE = {32: 0.05, 48: 0.09, 64: 0.17, 96: 0.23, 128: 0.2, 192: 0.14, 256: 0.08, 384: 0.04}  # of the crops
STRETCH = 1.15  # so that condensed letters get enough steps


def batch_width(aspect: float) -> int:
    return crop_width((0, 0, aspect, 1, 0), STRETCH, tuple(WIDTH_SHARE))


def is_word(text: str) -> bool:
    return any(character.isalnum() or character in SIGNS for character in text)


def cores_of(boxes: np.ndarray) -> np.ndarray:
    """The middle of each word, which the detector marks so that neighbours stay apart."""
    x, y, width, height, angle = boxes.T
    return np.column_stack([x, y, np.maximum(width - 0.5 * height, 0.4 * width), 0.5 * height, angle])


def inside(boxes: np.ndarray, image: np.ndarray, slack: float) -> np.ndarray:
    quads, reach = corners(boxes), slack * boxes[:, HEIGHT, None, None]
    return ((quads > -reach) & (quads < np.add(image.shape[1::-1], reach))).all((1, 2))


def target(scene: Scene, blur: float) -> np.ndarray:
    """At stride 2: the role of each cell, 24 * log2 of its word's height, and its word's angle in 256ths of a turn."""
    image, boxes = np.zeros((SIZE // 2, SIZE // 2, 3), np.uint8), as_boxes(word.box for word in scene.words)
    legible = np.array([word.text is not None and is_word(word.text or "unread") for word in scene.words], bool)
    legible &= (boxes[:, HEIGHT] >= max(6.5, 5 * blur)) & inside(boxes, scene.image, 0.5)
    words = boxes[legible]
    for role, layer, own in (
        (IGNORED, boxes[~legible], boxes[~legible]),
        (RIM, grown(words, *MARGINS), words),
        (CORE, cores_of(words), words),
    ):
        quads = ((corners(layer).clip(-4000, 4000) / 2 - 0.5) * 16).round().astype(np.int32)
        heights, angles = 24 * np.log2(own[:, HEIGHT].clip(1, 1500)), own[:, ANGLE] / math.tau * 256
        for quad, height, angle in zip(quads, heights.tolist(), angles.tolist(), strict=True):
            cv2.fillConvexPoly(image, quad, (role, round(height), round(angle) % 256), shift=4)
    return image


def jittered_crop(images: Pyramid, box: Box, text: str, detail: float, loose: bool = True) -> np.ndarray | None:
    """A crop as loose and as crooked as a detector's box can be. None if the text does not fit the CTC steps."""
    cx, cy, width, height, angle = box
    reach = 1.0 if loose else 0.25
    left, right = (height * reach * random.triangular(-0.03, 0.42, 0.16) for _ in range(2))
    top, bottom = (height * reach * random.triangular(-0.08, 0.42, 0.08) for _ in range(2))
    du, dv, cos, sin = (right - left) / 2, (bottom - top) / 2, math.cos(angle), math.sin(angle)
    width, height = width + left + right, height + top + bottom
    angle += random.gauss(0, min(0.09, 0.13 * height / width))
    steps = len(text) + sum(a == b for a, b in itertools.pairwise(text))
    wanted = batch_width(width / height * log_uniform(0.7, 1.3))
    columns = next((w for w in WIDTH_SHARE if w >= wanted and w // 4 > steps), None)
    if columns is None:
        return None
    box = (cx + du * cos - dv * sin, cy + du * sin + dv * cos, width, height, angle)
    return worn(images.cut(box, columns, CROP_HEIGHT, random.gauss(0, 0.08)), detail)


def crops(scene: Scene, images: Pyramid, blur: float, tight: float = 0.0) -> Iterator[tuple[np.ndarray, str]]:
    """`tight` is the share that is cut as people cut words: closely, and often upright however the word leans."""
    grain = max(blur, 0.9)
    whole = inside(as_boxes(word.box for word in scene.words), scene.image, 0.05).tolist()
    for index, word in enumerate(scene.words):
        if not word.text or not whole[index] or word.box[HEIGHT] < 7 * grain:
            continue
        text, loose = word.text, random.random() > tight
        joining = 0.6 if word.box[HEIGHT] < 20 else 0.35  # a detector leaves words joined, small print above all
        while loose and word.follows and whole[index - 1] and word.box[WIDTH] < 7.5 * word.box[HEIGHT]:
            if random.random() > joining:
                break
            before = scene.words[index := index - 1]
            text = f"{before.text} {text}"
            word = Word(text, np.vstack([before.points[:1], word.points[1:], before.points[2:]]), before.follows)
        box, detail = word.box, word.box[HEIGHT] / grain
        legible = detail > 8 and box[WIDTH] / len(text) / grain > 3 and is_word(text)
        if legible and random.random() < (detail / 14) ** 1.5:
            if not loose and random.random() < 0.5:
                lean = random.gauss(0, min(0.3, 0.6 * box[HEIGHT] / box[WIDTH]))
                box = enclosing(word.points[2:], box[ANGLE] + lean)
            crop = jittered_crop(images, box, text, detail, loose)
            if crop is not None and cv2.meanStdDev(cv2.blur(crop, (3, 3)))[1].max() > 8:
                yield crop, text


def blank_crops(images: Pyramid, roles: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
    """Places without text, which must read as nothing."""
    for _ in range(3):
        height = log_uniform(10, 70)
        x, y, width = random.uniform(40, SIZE - 40), random.uniform(40, SIZE - 40), height * log_uniform(0.8, 5)
        x0, x1, y0, y1 = (max(0, int(v / 2)) for v in (x - width / 2, x + width / 2, y - height / 2, y + height / 2))
        if not roles[y0 : y1 + 1, x0 : x1 + 1].any():
            yield images.cut((x, y, width, height, 0), batch_width(width / height), CROP_HEIGHT), ""
