"""Pictures with the statistics of photographs and no text, so that training needs no one's photos."""

import random

import cv2
import numpy as np

from shelfread.training.synthetic.paint import colour, near
from shelfread.training.synthetic.phrases import log_uniform

SIDE = 384


def clouds(channels: int, roughness: float) -> np.ndarray:
    """Noise at every scale, with unit deviation. `roughness` is each scale's weight beside the next larger one."""
    field: np.ndarray = np.zeros((3, 3, channels))
    for octave in range(8):
        side = SIDE >> (7 - octave)
        field = cv2.resize(field, (side, side), interpolation=cv2.INTER_CUBIC).reshape(side, side, channels)
        field = field + np.random.standard_normal(field.shape) * roughness**octave
    return ((field - field.mean()) / field.std()).astype(np.float32)


def leaves() -> np.ndarray:
    """Shapes of every size that hide each other, as things do: the "dead leaves" model."""
    palette = [colour() for _ in range(random.randint(2, 9))]
    image = np.full((SIDE, SIDE, 3), palette[0], np.uint8)
    smallest, angle, stretch = log_uniform(1.5, 14), random.uniform(0, 180), log_uniform(1, 6)
    angular, spread = random.choice((0, 0, 0.5, 1)), random.randint(10, 70)
    for _ in range(int(log_uniform(1500, 9000) / smallest)):
        radius = min(smallest * random.random() ** -0.6, SIDE / 4)
        spot, ink = (random.randrange(SIDE), random.randrange(SIDE)), near(random.choice(palette), spread)
        sides = 2 * radius * random.uniform(1, stretch), 2 * radius
        if random.random() < angular:
            quad = cv2.boxPoints((spot, sides, angle * (angle > 90) + random.choice((0, 90)) + random.gauss(0, 2)))
            cv2.fillConvexPoly(image, quad.astype(np.int32), ink, cv2.LINE_AA)
        else:
            cv2.ellipse(image, (spot, sides, random.gauss(angle, 40)), ink, random.choice((-1,) * 9 + (1, 2)), 16)
    return image


def lattice(image: np.ndarray) -> None:
    """Bricks, wire racks and rows of windows, which repeat as letters do."""
    ink, thick = colour(), random.randint(1, 4)
    x, y = (random.randrange(SIDE // 2) for _ in range(2))
    view = image[y : y + random.randint(30, SIDE), x : x + random.randint(80, SIDE)]
    for lines in random.sample((view, view.swapaxes(0, 1)), random.randint(1, 2)):
        lines[np.arange(len(lines)) % random.randint(2 * thick + 1, 40) < thick] = ink


def background() -> np.ndarray:
    image = leaves()
    if random.random() < 0.25:
        lattice(image)
    if random.random() < 0.65:
        grid = np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2))
        grid += clouds(2, random.uniform(0.35, 0.65)) * log_uniform(2, 30)
        image = cv2.remap(image, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    focus = (clouds(1, 0.4) + random.uniform(-1, 1.5)).clip(0, 1)
    scene = focus * image + (1 - focus) * cv2.GaussianBlur(image, (0, 0), log_uniform(1, 9))
    scene += (scene.mean(2, keepdims=True) - scene) * random.uniform(0, 0.7)
    scene *= np.exp(clouds(1, random.uniform(0.55, 1)) * log_uniform(0.06, 0.4))
    return scene.clip(0, 255).astype(np.uint8)
