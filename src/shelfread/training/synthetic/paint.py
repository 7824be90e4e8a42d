"""Colours, blending, and artwork that is not text."""

import colorsys
import random

import cv2
import numpy as np

from shelfread.training.synthetic.phrases import log_uniform

Colour = tuple[int, ...]


def colour() -> Colour:
    roll = random.random()
    if roll < 0.42:
        level = random.randint(205, 250) if roll < 0.25 else random.randint(5, 55)
        return tuple(level + random.randint(-5, 5) for _ in range(3))
    hue = random.choice((0, 0, 0.13, 0.6, 0.62, 0.33, 0.07, random.random(), random.random(), random.random()))
    rgb = colorsys.hsv_to_rgb((hue + random.gauss(0, 0.025)) % 1, random.random() ** 0.55, random.uniform(0.25, 1))
    return tuple(int(255 * channel) for channel in rgb)


def luma(red: float, green: float, blue: float) -> float:
    return 0.299 * red + 0.587 * green + 0.114 * blue


def contrasting(ground: Colour | np.ndarray, least: float) -> Colour:
    red, green, blue = map(float, ground)
    for _ in range(12):
        choice = colour()
        r, g, b = choice[0] - red, choice[1] - green, choice[2] - blue
        if abs(luma(r, g, b)) + 0.12 * (abs(r) + abs(g) + abs(b)) > least:
            return choice
    return (10, 10, 10) if luma(red, green, blue) > 127 else (245, 245, 245)


def near(base: Colour, spread: int) -> Colour:
    shift = random.randint(-spread, spread)
    return tuple(min(255, max(0, channel + shift + random.randint(-spread, spread) // 2)) for channel in base)


def wash(colours: list[Colour], rows: int, width: int, height: int) -> np.ndarray:
    return cv2.resize(np.array(colours, np.uint8).reshape(rows, -1, 3), (width, height))


def blend(view: np.ndarray, paint: np.ndarray | Colour, mask: np.ndarray) -> None:
    alpha = mask.astype(np.float32) * (1 / 255)
    if isinstance(paint, tuple):
        paint = cv2.rectangle(np.empty(view.shape, np.uint8), (0, 0), view.shape[1::-1], paint, -1)
    view[:] = cv2.blendLinear(paint, view, alpha, 1 - alpha)


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    size = (radius + 1 | 1, radius + 1 | 1)
    return cv2.convertScaleAbs(cv2.blur(cv2.blur(mask, size), size), alpha=7)


def shifted(mask: np.ndarray, dx: float, dy: float) -> np.ndarray:
    return cv2.warpAffine(mask, np.array([[1, 0, dx], [0, 1, dy]], np.float32), mask.shape[::-1])


def dotted(mask: np.ndarray, pitch: int) -> np.ndarray:
    """As on e-ink, or with gaps between the dots, as from a dot-matrix printer."""
    dots = cv2.resize(mask, None, fx=1 / pitch, fy=1 / pitch, interpolation=cv2.INTER_AREA)
    dots = cv2.resize(
        (dots > 0.35 * dots.max()).astype(np.uint8) * 255, mask.shape[::-1], interpolation=cv2.INTER_NEAREST
    )
    if pitch > 2 and random.random() < 0.5:
        dots[::pitch], dots[:, ::pitch] = 0, 0
    return dots


def barcode(image: np.ndarray, x: int, y: int, width: int, height: int) -> None:
    view = image[y : y + height, x : x + width]
    if view.size:
        rows = random.randint(12, 25) if random.random() < 0.15 else 1
        bars = np.random.randint(0, 2, (rows, rows if rows > 1 else random.randint(30, 95)), dtype=np.uint8) * 200 + 25
        view[:] = cv2.resize(bars, view.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None]


def ornament(image: np.ndarray) -> None:
    """One piece of artwork that is not text, often one that looks a little like it."""
    height, width = image.shape[:2]
    x, y, ink = random.randrange(width), random.randrange(height), colour()
    size = int(log_uniform(4, max(5, min(width, height) / 2)))
    stroke = random.choice((-1, -1, 1, 2, 3))
    roll = random.random()
    if roll < 0.25:
        axes = (int(size * random.uniform(1, 3)), size)
        cv2.ellipse(image, (x, y), axes, random.choice((0, random.uniform(0, 180))), 0, 360, ink, stroke, cv2.LINE_AA)
    elif roll < 0.45:
        cv2.rectangle(image, (random.choice((0, x)), y), (random.choice((width, x + 2 * size)), y + size), ink, stroke)
    elif roll < 0.6:
        xs = np.linspace(0, width, 24)
        wave = np.stack([xs, y + size * np.sin(xs / width * random.uniform(2, 12) + x)], 1).astype(np.int32)
        if stroke < 0:
            cv2.fillPoly(image, [np.vstack([wave, [[width, height], [0, height]]]).astype(np.int32)], ink, cv2.LINE_AA)
        else:
            cv2.polylines(image, [wave], False, ink, stroke, cv2.LINE_AA)
    elif roll < 0.72:
        turns = np.linspace(0, 2 * np.pi, 2 * random.randint(3, 12), endpoint=False)
        radii = size * np.where(np.arange(len(turns)) % 2, random.uniform(0.4, 0.9), 1)
        cv2.fillPoly(
            image,
            [np.stack([x + radii * np.cos(turns), y + radii * np.sin(turns)], 1).astype(np.int32)],
            ink,
            cv2.LINE_AA,
        )
    elif roll < 0.92:
        size = min(size, 24)
        step, rows, round_ = (
            int(size * random.uniform(0.6, 1.8)) + 2,
            random.choice((1, 1, 2, 4)),
            random.random() < 0.4,
        )
        thick, lean = random.randint(1, max(1, step // 2)), random.choice((0, 0, size // 2))
        for row in range(rows):
            for column in range(random.randint(6, 20)):
                cx, cy = x - 5 * step + column * step, y + int(row * size * 1.6)
                if round_:
                    cv2.circle(image, (cx, cy), size // 3 + 1, ink, -1, cv2.LINE_AA)
                else:
                    cv2.line(image, (cx + lean, cy), (cx, cy + size), ink, thick)
    else:
        barcode(image, x, y, 3 * size, random.randint(size // 2, 2 * size))
