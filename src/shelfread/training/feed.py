"""Producer processes keep rings of fresh samples in shared memory; the trainers draw random batches from them."""

import itertools
import math
import mmap
import multiprocessing as mp
import os
import random
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from shelfread.evaluate.shelves import LabelledPhoto, labelled_photos
from shelfread.evaluate.words import read_crops
from shelfread.geometry import corners
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.crops import CROP_HEIGHT
from shelfread.training import samples
from shelfread.training.alphabet import CLASS_OF
from shelfread.training.synthetic import camera
from shelfread.training.synthetic.phrases import log_uniform
from shelfread.training.synthetic.scenes import Painter, Scene, Word
from shelfread.training.synthetic.signs import sign

MAX_TEXT = 48
SIGNS_PER_SCENE = 16


def shared(*shape: int) -> np.ndarray:
    return np.frombuffer(mmap.mmap(-1, math.prod(shape)), np.uint8).reshape(shape)


class Ring:
    def __init__(self, size: int, image: tuple[int, ...], label: tuple[int, ...]) -> None:
        self.images, self.labels, self.written = shared(size, *image), shared(size, *label), mp.Value("q", 0)

    def __len__(self) -> int:
        return min(self.written.value, len(self.images))

    def put(self, image: np.ndarray, label: np.ndarray) -> None:
        with self.written.get_lock():
            slot = self.written.value % len(self.images)
            self.written.value += 1
        self.images[slot], self.labels[slot] = image, label


class Source:
    """The scenes and word crops of one origin: synthetic, labelled by people, or model-labelled."""

    def __init__(self, scenes: int, words: int) -> None:
        side = camera.SIZE
        self.scenes = Ring(scenes, (side, side, 3), (side // 2, side // 2, 3))
        self.words = {
            w: Ring(int(words * share), (CROP_HEIGHT, w, 3), (MAX_TEXT,)) for w, share in samples.WIDTH_SHARE.items()
        }

    def add_word(self, crop: np.ndarray | None, text: str) -> None:
        if crop is not None and (label := encoded(text)) is not None:
            self.words[crop.shape[1]].put(crop, label)

    def add_words(self, crops: Iterable[tuple[np.ndarray, str]]) -> None:
        for crop, text in crops:
            self.add_word(crop, text)


def encoded(text: str) -> np.ndarray | None:
    """Its classes, padded with zeros; None if the recognizer cannot give this text."""
    if len(text) > MAX_TEXT or not all(character in CLASS_OF for character in text):
        return None
    return np.array([CLASS_OF[character] for character in text] + [0] * (MAX_TEXT - len(text)), np.uint8)


def words_on(photo: LabelledPhoto) -> list[Word]:
    quads = corners(photo.boxes).astype(np.float32)
    return [
        Word(text if legible else None, np.vstack([(quad[0] + quad[3]) / 2, (quad[1] + quad[2]) / 2, quad]))
        for quad, text, legible in zip(quads, photo.texts, photo.legible, strict=True)
    ]


class Synthetic:
    def __init__(self, folder: Path) -> None:
        self.painter = Painter(folder)

    def produce(self, source: Source) -> None:
        centre = (random.uniform(280, 360), random.uniform(280, 360))
        scene = camera.viewed(self.painter.scene(), centre, random.uniform(0.8, 1.15), 1.0)
        scene.image, blur = camera.exposed(scene.image)
        target = samples.target(scene, blur)
        source.scenes.put(scene.image, target)
        images, signs = Pyramid(scene.image), [sign(self.painter) for _ in range(SIGNS_PER_SCENE)]
        source.add_words(samples.crops(scene, images, blur))
        source.add_words(samples.blank_crops(images, target[..., 0]))
        for card, card_blur in signs:
            source.add_words(samples.crops(card, Pyramid(card.image), card_blur, tight=0.3))


class Photographs:
    """Real scenes (folder/scenes/*) and real word crops (folder/crops/*)."""

    def __init__(self, folder: Path) -> None:
        self.sets = [
            [(Pyramid(load_picture(photo.path).pixels), words_on(photo)) for photo in labelled_photos(path.parent)]
            for path in sorted(folder.glob("scenes/*/labels.jsonl"))
        ]
        self.words = [
            (images, word.box, word.text, True)
            for scenes in self.sets
            for images, words in scenes
            for word in words
            if word.text
        ]
        for crop in (crop for path in sorted(folder.glob("crops/*/labels.jsonl")) for crop in read_crops(path.parent)):
            images = Pyramid(load_picture(crop.image).pixels)
            self.words.append(
                (images, (images.width / 2, images.height / 2, images.width, images.height, 0), crop.text, False)
            )
        self.words = [word for word in self.words if min(word[1][2:4]) > 5]

    def produce(self, source: Source) -> None:
        for images, box, text, loose in random.choices(self.words, k=48):
            source.add_word(samples.jittered_crop(images, box, text, box[3] * 0.75, loose), text)
        if not self.sets:
            return
        images, words = random.choice(random.choices(self.sets, [len(scenes) ** 0.5 for scenes in self.sets])[0])
        height, width = images.height, images.width
        centre, scale = (width * random.uniform(0.15, 0.85), height * random.uniform(0.15, 0.85)), log_uniform(0.5, 1.5)
        if (legible := [word for word in words if word.text is not None]) and random.random() < 0.75:
            box = random.choice(legible).box
            scale = float(np.clip(log_uniform(9, 70) / max(box[3], 1), 0.25, 2))
            centre = (box[0] + random.uniform(-150, 150) / scale, box[1] + random.uniform(-200, 200) / scale)
        scale = max(scale, min(430 / max(width, height), 2))
        reach = [min(200 / scale, side / 2) for side in (width, height)]  # keeps most of the view inside the photograph
        centre = (
            float(np.clip(centre[0], reach[0], width - reach[0])),
            float(np.clip(centre[1], reach[1], height - reach[1])),
        )
        level = min(max(int(-math.log2(scale) + 0.4), 0), len(images.levels) - 1)
        small = Scene(images.levels[level], [Word(word.text, word.points / 2**level) for word in words])
        scene = camera.viewed(small, (centre[0] / 2**level, centre[1] / 2**level), scale * 2**level, 0.6)
        scene.image, blur = camera.exposed(scene.image) if random.random() < 0.5 else (scene.image, 0.5)
        source.scenes.put(scene.image, target := samples.target(scene, blur))
        if random.random() < 0.3:
            source.add_words(samples.blank_crops(Pyramid(scene.image), target[..., 0]))


def produce_forever(producer: Synthetic | Photographs, source: Source, seed: int, pause: float) -> None:
    """Once started, it rests for `pause` seconds after each draw, to leave the CPUs to the trainers."""
    os.nice(5)
    random.seed(seed)
    np.random.seed(seed)
    for draw in itertools.count():
        with suppress(
            cv2.error, ValueError, ZeroDivisionError, OverflowError
        ):  # a degenerate draw; the next one differs
            producer.produce(source)
        time.sleep(pause * (draw > 400))
