"""Paints synthetic scenes: packs on shelves, price tags, signs on photographs."""

import functools
import math
import random
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from shelfread.geometry import Box, enclosing
from shelfread.training.synthetic.backgrounds import background
from shelfread.training.synthetic.fonts import Fonts
from shelfread.training.synthetic.lettering import Line, set_line, styled
from shelfread.training.synthetic.paint import (
    Colour,
    barcode,
    blend,
    colour,
    contrasting,
    dotted,
    grown,
    near,
    ornament,
    shifted,
    wash,
)
from shelfread.training.synthetic.phrases import Phrases, log_uniform, price

CANVAS = 640
BACKGROUNDS, FRESH_BACKGROUND = 300, 0.002  # how many are kept, and the chance that a use makes a new one


@dataclass
class Word:
    text: str | None  # None marks a region to ignore, and "" a word whose text is not known
    points: np.ndarray  # two points along the reading direction, then points that outline the word
    follows: bool = False  # on the same line as the word before it

    @functools.cached_property
    def box(self) -> Box:
        dx, dy = (self.points[1] - self.points[0]).tolist()
        return enclosing(self.points[2:], math.atan2(dy, dx))


@dataclass
class Scene:
    image: np.ndarray
    words: list[Word] = field(default_factory=list)


class Painter:
    def __init__(self, folder: Path) -> None:
        self.fonts, self.phrases = Fonts(folder / "fonts"), Phrases(folder / "words")
        self.photos: deque[np.ndarray] = deque(maxlen=BACKGROUNDS)

    def photo(self, width: int, height: int) -> np.ndarray:
        if not self.photos or random.random() < max(FRESH_BACKGROUND, len(self.photos) ** -1.0):
            self.photos.append(background())
        source = random.choice(self.photos)
        scale = min(source.shape[1] / width, source.shape[0] / height) * random.uniform(0.45, 1)
        w, h = max(2, int(width * scale)), max(2, int(height * scale))
        x, y = random.randint(0, source.shape[1] - w), random.randint(0, source.shape[0] - h)
        return cv2.resize(source[y : y + h, x : x + w], (width, height))

    def ground(self, width: int, height: int) -> np.ndarray:
        base, roll = colour(), random.random()
        if roll < 0.18:
            return self.photo(width, height)
        image = wash([near(base, 14) if roll < 0.85 else colour() for _ in range(4)], 2, width, height)
        if roll < 0.4:
            share = random.uniform(0.1, 0.5)
            image = cv2.addWeighted(image, 1 - share, self.photo(width, height), share, 0)
        for _ in range(random.choice((0, 0, 1, 1, 2))):
            w, h = random.randint(width // 4, width), random.randint(height // 5, height * 2 // 3)
            x, y = random.randint(0, width - w), random.randint(0, height - h)
            mask = cv2.ellipse(
                np.zeros((h, w), np.uint8), (w // 2, h // 2), (int(w * 0.55), int(h * 0.55)), 0, 0, 360, 255, -1
            )
            blend(image[y : y + h, x : x + w], self.photo(w, h), mask)
        for _ in range(random.choice((0, 1, 2, 3, 5))):
            ornament(image)
        return image

    def write(self, scene: Scene, line: Line, x: int, y: int, size: float, plain: bool) -> None:
        """Prints the line with its top left corner at (x, y), legibly against whatever is there."""
        pad = int(size * 0.2) + 2
        height, width = line.mask.shape
        x0, y0 = max(x - pad, 0), max(y - pad, 0)
        view = scene.image[y0 : y + height + pad, x0 : x + width + pad]
        rows, columns = view.shape[:2]
        mask: np.ndarray = np.zeros((rows, columns), np.uint8)
        mask[y - y0 : y - y0 + height, x - x0 : x - x0 + width] = line.mask
        mean, deviation = cv2.meanStdDev(view)
        ground: Colour | np.ndarray = mean.ravel()
        busy = deviation.mean()
        fancy = not plain and size > 13
        outline = fancy and random.random() < (0.6 if busy > 28 else 0.2)
        if (busy > 28 and not outline) or (not plain and random.random() < 0.05):
            plate = colour()
            share = random.choice((1, 1, 0.85, 0.7))
            blend(view, plate, np.full(mask.shape, int(255 * share), np.uint8))
            ground = np.multiply(ground, 1 - share) + np.multiply(plate, share)
        if fancy and random.random() < 0.17:
            dx, dy, shade = size * random.uniform(-0.06, 0.11), size * random.uniform(0, 0.11), near((40, 40, 40), 30)
            if random.random() < 0.4:
                blend(view, shade, cv2.blur(shifted(mask, dx, dy), (int(size * 0.1) + 1,) * 2))
            else:
                side = random.choice((colour(), shade))
                blend(view, side, np.maximum(shifted(mask, dx, dy), shifted(mask, dx / 2, dy / 2)))
        if outline:
            radius, edge = max(1, int(size * random.uniform(0.03, 0.14))), colour()
            if random.random() < 0.25:
                blend(view, contrasting(edge, 70), grown(mask, radius + max(2, int(size * 0.07))))
            blend(view, edge, grown(mask, radius))
            ground = edge
        ink = contrasting(ground, random.choice((45, 65, 95, 120, 150, 150)) + (0 if outline else min(busy, 28)))
        paint: Colour | np.ndarray = ink
        roll = random.random() if fancy else 1
        if roll < 0.12:
            paint = wash([ink, contrasting(ground, 70), near(ink, 40)], 3, columns, rows)
        elif roll < 0.16:
            paint = wash([contrasting(ground, 80) for _ in range(7)], 1, columns, rows)
        elif roll < 0.2:
            paint = cv2.addWeighted(wash([ink], 1, columns, rows), 0.65, self.photo(columns, rows), 0.35, 0)
        elif roll < 0.23:  # hollow letters
            mask = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((random.randint(2, 3),) * 2, np.uint8))
        elif roll < 0.25:  # neon
            blend(view, ink, cv2.blur(grown(mask, 2), (int(size / 3),) * 2) // 2)
        if size > 18 and random.random() < (0.05 if plain else 0.012):
            mask = dotted(mask, max(2, int(size / random.randint(8, 13))))
        blend(view, paint, mask)
        if random.random() < 0.04:
            cv2.line(
                view,
                (pad, view.shape[0] - pad),
                (view.shape[1] - pad, view.shape[0] - pad),
                ink,
                max(1, int(size / 14)),
            )
        for index, (text, points) in enumerate(zip(line.texts, line.points, strict=True)):
            scene.words.append(Word(text, points + np.array([x, y], np.float32), index > 0))

    def write_below(self, scene: Scene, line: Line, x: int, y: int, size: float, plain: bool) -> None:
        """Keeps a plate or an outline off the line above."""
        above = scene.image[max(y - int(size * 0.2) - 2, 0) : y].copy()
        self.write(scene, line, x, y, size, plain)
        scene.image[y - len(above) : y] = above

    def letter(self, scene: Scene, largest: float, density: float) -> None:
        """Fills the scene top to bottom with blocks of lines."""
        height, width = scene.image.shape[:2]
        y = int(height * random.uniform(0.01, 0.2))
        while y < height - 10:
            size = log_uniform(max(7, largest / 7), max(10, largest))
            font, align = (
                self.fonts.pick(plain=size < 14 and random.random() < 0.5),
                random.choice((0, 0.5, 0.5, random.random())),
            )
            room, leading = width * random.uniform(0.6, 0.97), random.uniform(0, 0.5) ** 1.5
            for _ in range(random.choice((1, 1, 1, 2, 2, 3, 5 if size < 16 else 2))):
                count = int(np.clip(room / size / 5.2 * random.uniform(0.5, 1.2), 1, 7))
                line = set_line(font, self.phrases.line(count))
                line = line and styled(line, size, room, size > 13)
                if not line or y + line.mask.shape[0] > height or line.mask.shape[1] > width:
                    break
                actual = min(size, line.mask.shape[0])
                x = int((width - line.mask.shape[1]) * (0.05 + 0.9 * align))
                self.write_below(scene, line, x, y, actual, False)
                y += line.mask.shape[0] + int(actual * leading)
            y += 1 + int(random.expovariate(density) * height * 0.07)

    def pack(self, width: int, height: int) -> Scene:
        turns = random.choices((0, 1, 3, 2), (88, 6, 4, 2))[0]
        if turns % 2:
            width, height = height, width
        scene = Scene(self.ground(width, height))
        if random.random() < 0.94:
            self.letter(scene, min(height * 0.5, width * 0.36) * random.uniform(0.5, 1), log_uniform(0.5, 3))
        if random.random() < 0.4:  # a bottle's shading and highlight
            light = np.array(
                [random.uniform(0.4, 0.8), 0.9, 1, random.uniform(1, 1.25), 1, 0.9, random.uniform(0.4, 0.8)],
                np.float32,
            )
            shade = cv2.resize(np.repeat((light * 200).astype(np.uint8)[None, :, None], 3, 2), (width, height))
            scene.image = cv2.multiply(scene.image, shade, scale=1 / 200)
        for _ in range(turns):
            width = scene.image.shape[1]
            scene.image = np.rot90(scene.image)
            for word in scene.words:
                word.points = np.stack([word.points[:, 1], width - word.points[:, 0]], 1)
        return scene

    def tag(self, width: int, height: int) -> Scene:
        paper = random.choice(((235, 235, 230), (235, 235, 230), (240, 220, 40), (205, 30, 30), colour()))
        scene = Scene(wash([near(paper, 10) for _ in range(4)], 2, width, height))
        font, y = self.fonts.pick(plain=random.random() < 0.9), 2
        for _ in range(random.randint(0, 2)):
            size = height * random.uniform(0.1, 0.17)
            line = set_line(font, self.phrases.line(random.randint(2, 4)))
            if (
                line
                and (line := styled(line, size, width * 0.92, False)).mask.shape[1] < width - 3
                and y + line.mask.shape[0] < height * 0.5
            ):
                self.write(scene, line, 3, y, size, True)
                y += line.mask.shape[0] + 2
        line = set_line(random.choice((font, self.fonts.pick(plain=True), self.fonts.pick())), [price()])
        size = (height - y) * random.uniform(0.45, 0.8)
        if (
            line
            and (line := styled(line, size, width * 0.7, False)).mask.shape[0] < height - y
            and line.mask.shape[1] < width - 3
        ):
            x = random.randint((width - line.mask.shape[1]) // 2, width - line.mask.shape[1] - 1)
            if x > 20 and random.random() < 0.6:
                barcode(scene.image, 4, (y + height) // 2, x - 10, (height - y) // 3)
            self.write(scene, line, x, random.randint(y, height - line.mask.shape[0]), size, True)
        return scene

    def shelves(self) -> Scene:
        scene = Scene(cv2.convertScaleAbs(self.photo(CANVAS, CANVAS), alpha=random.uniform(0.1, 0.7)))
        unit, y = log_uniform(90, 420), random.randint(0, 30)
        while CANVAS - y > 50:
            row, x = min(int(unit * random.uniform(0.8, 1.7)), CANVAS - y), random.randint(0, 20)
            while CANVAS - x > 40:
                width = min(max(40, int(unit * random.uniform(0.45, 1.5))), CANVAS - x)
                height = int(row * random.uniform(0.75, 1))
                pack = self.pack(width, height)
                for _ in range(random.choice((1, 1, 1, 2))):
                    if x + width <= CANVAS:
                        paste(scene, pack, x, y + row - height)
                        x += width + int(random.expovariate(1 / 5))
            y += row
            rail = max(30, int(unit * random.uniform(0.2, 0.45)))
            if y + rail < CANVAS and random.random() < 0.8:
                scene.image[y : y + rail] = colour()
                x = random.randint(0, 100)
                while x + (width := int(rail * random.uniform(1.4, 2.6))) < CANVAS:
                    paste(scene, self.tag(width, rail), x, y)
                    x += width + random.randint(2, 200)
                y += rail + random.randint(0, 25)
        return scene

    def tags(self) -> Scene:
        scene, y = Scene(self.photo(CANVAS, CANVAS)), 0
        while y + (height := int(log_uniform(30, 130))) < CANVAS:
            x = 0
            while x + (width := int(height * random.uniform(1.3, 2.6))) < CANVAS:
                paste(scene, self.tag(width, height), x, y)
                x += width + 4
            y += height + 4
        return scene

    def street(self) -> Scene:
        scene = Scene(self.photo(CANVAS, CANVAS))
        for _ in range(random.randint(0, 5)):
            ornament(scene.image)
        y = random.randint(0, 200)
        while CANVAS - y > 60:
            width, height = random.randint(120, CANVAS), random.randint(50, min(300, CANVAS - y))
            x, roll = random.randint(0, CANVAS - width), random.random()
            if roll < 0.5:
                sign = Scene(scene.image[y : y + height, x : x + width].copy())
                self.letter(sign, min(height * 0.7, width * 0.3), 0.6)
            else:
                sign = self.pack(width, height) if roll < 0.85 else self.tag(width, max(40, min(height, width // 2)))
            paste(scene, sign, x, y)
            y += height + random.randint(0, 160)
        return scene

    def scene(self) -> Scene:
        if random.random() < 0.16:
            return self.tags()
        roll = random.random()
        if roll < 0.6:
            return self.shelves()
        if roll < 0.84:
            return self.street()
        if roll < 0.97:
            pack = self.pack(CANVAS, CANVAS)
            return Scene(np.ascontiguousarray(pack.image), pack.words)
        page = Scene(wash([near((235, 235, 232), 12)], 1, CANVAS, CANVAS))
        self.letter(page, log_uniform(12, 60), 4)
        return page


def paste(scene: Scene, part: Scene, x: int, y: int) -> None:
    height, width = part.image.shape[:2]
    scene.image[y : y + height, x : x + width] = part.image
    scene.words += [Word(word.text, word.points + np.array([x, y], np.float32), word.follows) for word in part.words]
