"""A few lines of print, closely cut: fresh words for the recognizer at a fraction of a scene's cost."""

import random

import cv2
import numpy as np

from shelfread.training.synthetic.camera import exposed
from shelfread.training.synthetic.fonts import Font
from shelfread.training.synthetic.lettering import Line, arched, set_line, slanted, styled
from shelfread.training.synthetic.phrases import log_uniform, price
from shelfread.training.synthetic.scenes import Painter, Scene, Word

ROOM = 520  # pixels for a line


def sign_line(painter: Painter, font: Font, size: float, bend: float) -> Line | None:
    words = [price()] if random.random() < 0.09 else painter.phrases.line(random.choice((1, 2, 2, 3, 3, 4, 5)))
    if not (line := set_line(font, words)):
        return None
    line = styled(line, size, ROOM, fancy=not bend)
    return arched(line, bend) if bend else line


def sign(painter: Painter) -> tuple[Scene, float]:
    """As photographed, and its blur in pixels."""
    size, font = random.uniform(17, 28), painter.fonts.pick()
    bend = random.choice((-1, 1)) * log_uniform(0.015, 0.2) / size * (random.random() < 0.1)
    lean = (random.gauss(0, 0.3), 0, random.gauss(0, 0.12)) if random.random() < 0.15 else None  # seen from one side
    lines = []
    for _ in range(1 if bend or lean else random.randint(2, 4)):
        if line := sign_line(painter, font, size, bend):
            lines.append(slanted(line, *lean) if lean else line)
        font = font if random.random() < 0.4 else painter.fonts.pick()
    margin = int(size * 0.7)
    width = max((line.mask.shape[1] for line in lines), default=0) + 2 * margin
    steps = [int(line.mask.shape[0] + size * random.uniform(0, 0.6) ** 2) for line in lines]
    scene, y = Scene(painter.ground(width, sum(steps) + 2 * margin)), margin
    for line, step in zip(lines, steps, strict=True):
        x = random.randint(margin, width - margin - line.mask.shape[1])
        painter.write_below(scene, line, x, y, size, plain=random.random() < 0.3)
        y += step
    shown = min(log_uniform(8, 40), size)
    sides = [max(round(side * shown / size), 8) for side in scene.image.shape[1::-1]]
    factor = np.array(sides, np.float32) / scene.image.shape[1::-1]
    small = cv2.resize(scene.image, sides, interpolation=cv2.INTER_AREA if size > 1.7 * shown else cv2.INTER_LINEAR)
    image, blur = exposed(small, shown / 8.5)
    return Scene(image, [Word(word.text, word.points * factor, word.follows) for word in scene.words]), blur
