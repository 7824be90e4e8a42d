"""Photographs a scene with a simulated camera."""

import math
import random

import cv2
import numpy as np

from shelfread.training.synthetic.phrases import log_uniform
from shelfread.training.synthetic.scenes import Scene, Word

SIZE = 512
NOISE = np.random.default_rng(0).normal(0, 16, (2 * SIZE, 2 * SIZE, 3)).astype(np.int8)


def viewed(scene: Scene, centre: tuple[float, float], scale: float, tilt: float) -> Scene:
    roll = random.random()
    angle = (
        random.gauss(0, 0.06)
        if roll < 0.87
        else random.uniform(-0.8, 0.8)
        if roll < 0.97
        else random.uniform(-math.pi, math.pi)
    )
    angle += random.choice((1, 2, 2, 3)) * math.pi / 2 * (random.random() < 0.06)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    skew = np.eye(3)
    if random.random() < 0.55:
        skew[:2, :2] = [
            [log_uniform(0.68, 1.12), random.gauss(0, random.choice((0.07, 0.07, 0.25)) * tilt)],
            [random.gauss(0, 0.14 * tilt), 1],
        ]
        skew[2, :2] = np.clip(np.random.normal(0, 3.5e-4 * tilt, 2), -7e-4, 7e-4)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ [[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, 1]]
    matrix = np.array([[1, 0, SIZE / 2], [0, 1, SIZE / 2], [0, 0, 1]]) @ skew @ turn
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    image = cv2.warpPerspective(
        scene.image, np.linalg.inv(half) @ matrix @ half, (SIZE, SIZE), borderValue=(random.randint(0, 255),) * 3
    )
    reach = 1.3 * SIZE / scale
    words = [
        word
        for word in scene.words
        if abs(word.points[:, 0] - centre[0]).min() < reach and abs(word.points[:, 1] - centre[1]).min() < reach
    ]
    return Scene(
        image, [Word(word.text, cv2.perspectiveTransform(word.points[None], matrix)[0], word.follows) for word in words]
    )


def jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    return np.asarray(
        cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
    )


def streak(length: float) -> np.ndarray:
    size, angle = int(length) + 2 | 1, random.choice((random.gauss(0, 0.3), random.uniform(0, math.pi)))
    dx, dy, mid = 8 * length * math.cos(angle), 8 * length * math.sin(angle), 16 * (size // 2)
    kernel = cv2.line(
        np.zeros((size, size), np.uint8),
        (int(mid - dx), int(mid - dy)),
        (int(mid + dx), int(mid + dy)),
        255,
        1,
        cv2.LINE_AA,
        4,
    )
    return kernel.astype(np.float32) / kernel.sum()


def glare(width: int, height: int) -> np.ndarray:
    spots = np.zeros((height // 4, width // 4, 3), np.uint8)
    for _ in range(random.randint(1, 2 + 12 * width * height // SIZE**2)):
        spot = random.randrange(width // 4), random.randrange(height // 4)
        axes, angle = (random.randint(1, 22), random.randint(0, 2)), random.choice((90, random.uniform(0, 180)))
        cv2.ellipse(spots, spot, axes, angle, 0, 360, (random.randint(30, 170),) * 3, -1)
    return cv2.resize(cv2.blur(spots, (random.choice((1, 3, 5)),) * 2), (width, height))


def exposed(image: np.ndarray, most_blur: float = 1.7) -> tuple[np.ndarray, float]:
    """Light, glare, blur, noise and compression. Returns the picture and its blur in pixels."""
    (height, width), cells = image.shape[:2], random.choice((2, 3, 6))
    light = np.random.uniform(random.uniform(100, 200), 220, (cells, cells, 1)) * np.random.uniform(0.88, 1.08, 3)
    image = cv2.multiply(image, cv2.resize(light.astype(np.uint8), (width, height)), scale=1 / 195)
    if random.random() < 0.35:
        image = cv2.add(image, glare(width, height))
    if random.random() < 0.3:
        haze = random.uniform(0.55, 1)
        image = cv2.convertScaleAbs(image, alpha=haze, beta=random.uniform(0, 200) * (1 - haze))
    roll, blur = random.random(), 0.5
    if roll < 0.5:
        sigma = log_uniform(0.45, most_blur)
        image, blur = cv2.GaussianBlur(image, (0, 0), sigma), math.hypot(0.5, sigma)
    elif roll < 0.65:
        length = random.uniform(1.5, 3.5 * most_blur)
        image, blur = cv2.filter2D(image, -1, streak(length)), math.hypot(0.6, length / 3.2)
    if random.random() < 0.7:
        x, y = random.randrange(len(NOISE) - width), random.randrange(len(NOISE) - height)
        image = cv2.addWeighted(
            image, 1, NOISE[y : y + height, x : x + width], log_uniform(0.06, 0.6), 0, dtype=cv2.CV_8U
        )
    if random.random() < 0.3:
        amount = random.uniform(0.4, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (random.choice((3, 5)),) * 2), -amount, 0)
    return jpeg(image, random.randint(25, 92)) if random.random() < 0.75 else image, blur


def worn(crop: np.ndarray, detail: float) -> np.ndarray:
    """Takes a crisp crop down toward the least resolution at which it can still be read."""
    width = crop.shape[1]
    if detail > 22 and random.random() < 0.36:
        if random.random() < 0.25:
            return cv2.filter2D(crop, -1, streak(random.uniform(2.5, 7.5)))
        factor = random.uniform(0.3, 0.62)
        small = cv2.resize(
            cv2.GaussianBlur(crop, (0, 0), random.uniform(0.25, 0.5) / factor),
            (max(4, int(width * factor)), int(32 * factor)),
        )
        return cv2.resize(jpeg(small, random.randint(35, 90)), (width, 32))
    if random.random() < 0.06:  # a wire, a scratch or a shelf lip
        x, ink = random.randrange(width), tuple(random.choices(range(256), k=3))
        start, end = (
            ((x, 0), (x + random.randint(-20, 20), 32))
            if random.random() < 0.6
            else ((0, random.randint(0, 32)), (width, random.randint(0, 32)))
        )
        cv2.line(crop, start, end, ink, random.randint(1, 2), cv2.LINE_AA)
    return crop
