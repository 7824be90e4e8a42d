"""Turns a photographed scene into the detector's targets and the recognizer's crops."""

import itertools
import math
import random
from collections.abc import Iterator

import cv2
import numpy as np

from shelfread.geometry import Box, corners, enclosing, grown
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.crops import CROP_HEIGHT, MARGINS, crop_width
from shelfread.recognize.sightings import SIGNS
from shelfread.training.synthetic.camera import SIZE, worn
from shelfread.training.synthetic.phrases import log_uniform
from shelfread.training.synthetic.scenes import Scene, Word

BACKGROUND, RIM, CORE, IGNORED = range(4)
WIDTH_SHARE = {32: 0.07, 48: 0.09, 64: 0.16, 96: 0.27, 128: 0.22, 192: 0.13, 256: 0.04, 384: 0.02}  # of the crops
STRETCH = 1.15  # so that condensed letters get enough steps


def batch_width(aspect: float) -> int:
    return crop_width((0, 0, aspect, 1, 0), STRETCH, tuple(WIDTH_SHARE))


def is_word(text: str) -> bool:
    return any(character.isalnum() or character in SIGNS for character in text)


def core_of(box: Box) -> Box:
    """The middle of a word, which the detector marks so that neighbours stay apart."""
    x, y, width, height, angle = box
    return x, y, max(width - 0.5 * height, 0.4 * width), 0.5 * height, angle


def box_of(points: np.ndarray) -> Box:
    dx, dy = (points[1] - points[0]).tolist()
    return enclosing(points[2:], math.atan2(dy, dx))


def inside(box: Box, slack: float) -> bool:
    quad = corners(np.array(box))
    return bool(quad.min() > -slack * box[3] and quad.max() < SIZE + slack * box[3])


def target(words: list[Word], blur: float) -> np.ndarray:
    """At stride 2: the role of each cell, 24 * log2 of its word's height, and its word's angle in 256ths of a turn."""
    image = np.zeros((SIZE // 2, SIZE // 2, 3), np.uint8)
    layers: dict[int, list] = {IGNORED: [], RIM: [], CORE: []}
    for word in words:
        box = box_of(word.points)
        if (
            word.text is None
            or box[3] < max(6.5, 5 * blur)
            or not inside(box, 0.5)
            or not is_word(word.text or "unread")
        ):
            layers[IGNORED].append((box, 0, 0))
            continue
        codes = min(255, round(24 * math.log2(box[3]))), round(box[4] / math.tau * 256) % 256
        layers[RIM].append((grown(np.array(box), *MARGINS), *codes))
        layers[CORE].append((core_of(box), *codes))
    for role, entries in layers.items():
        for box, height, angle in entries:
            quad = (corners(np.array(box)).clip(-4000, 4000) / 2 - 0.5) * 16
            cv2.fillConvexPoly(image, quad.round().astype(np.int32), (role, height, angle), shift=4)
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
    wanted = batch_width(width / height * log_uniform(0.8, 1.25))
    columns = next((w for w in WIDTH_SHARE if w >= wanted and w // 4 > steps), None)
    if columns is None:
        return None
    box = (cx + du * cos - dv * sin, cy + du * sin + dv * cos, width, height, angle)
    return worn(images.cut(box, columns, CROP_HEIGHT, random.gauss(0, 0.08)), detail)


def crops(scene: Scene, blur: float, roles: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
    images = Pyramid(scene.image)
    for index, word in enumerate(scene.words):
        if not word.text:
            continue
        text, points = word.text, word.points
        box = box_of(points)
        joining = 0.7 if box[3] < 20 else 0.35  # a detector leaves words joined, small print above all
        while scene.words[index].follows and box[2] < 7.5 * box[3] and random.random() < joining:
            before = scene.words[index := index - 1]
            text, points = f"{before.text} {text}", np.vstack([before.points[:1], points[1:], before.points[2:]])
            box = box_of(points)
        detail = box[3] / max(blur, 0.9)
        legible = detail > 8 and box[2] / len(text) / max(blur, 0.9) > 3.3 and is_word(text)
        if legible and random.random() < (detail / 16) ** 1.5 and inside(box, 0.05):
            for _ in range((2 if detail > 28 else 1) + (text[-2:-1].isdigit() and ("." in text or "," in text))):
                crop = jittered_crop(images, box, text, detail)
                if crop is not None and cv2.meanStdDev(cv2.blur(crop, (3, 3)))[1].max() > 11:
                    yield crop, text
    for _ in range(2):  # places without text, which must read as nothing
        height = log_uniform(10, 70)
        x, y, width = random.uniform(40, SIZE - 40), random.uniform(40, SIZE - 40), height * log_uniform(0.8, 5)
        x0, x1, y0, y1 = (max(0, int(v / 2)) for v in (x - width / 2, x + width / 2, y - height / 2, y + height / 2))
        if not roles[y0 : y1 + 1, x0 : x1 + 1].any():
            yield images.cut((x, y, width, height, 0), batch_width(width / height), CROP_HEIGHT), ""
