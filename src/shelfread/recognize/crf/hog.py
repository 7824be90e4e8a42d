"""Dense HOG of character windows: 22x20 pixels, cells of 4x4, 10 bins."""

import cv2
import numpy as np

HEIGHT, WIDTH, CELL, BINS = 22, 20, 4, 10
ROWS, COLUMNS = HEIGHT // CELL, WIDTH // CELL
SIZE = ROWS * COLUMNS * BINS
WORKING_HEIGHT = 32  # of a word, so that sampling a window neither aliases nor wastes time


def working_copy(pixels: np.ndarray) -> np.ndarray:
    """Grey, at the working height."""
    width = int(np.clip(round(pixels.shape[1] * WORKING_HEIGHT / len(pixels)), 4, 40 * WORKING_HEIGHT))
    method = cv2.INTER_AREA if len(pixels) > WORKING_HEIGHT else cv2.INTER_CUBIC
    return cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (width, WORKING_HEIGHT), interpolation=method)


def describe(grey: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """A unit vector for each window (left, top, width, height)."""
    count, (left, top, width, height) = len(windows), windows.astype(np.float32).T[..., None, None]
    # Two more columns, and the two spare rows, give every pixel of a cell its central difference.
    x = left + width * (np.arange(-1, WIDTH + 1, dtype=np.float32) + 0.5) / WIDTH - 0.5
    y = top + height * (np.arange(HEIGHT, dtype=np.float32)[:, None] + 0.5) / HEIGHT - 0.5
    maps = (
        np.ascontiguousarray(np.broadcast_to(axis, (count, HEIGHT, WIDTH + 2))).reshape(count, -1) for axis in (x, y)
    )
    patches = cv2.remap(
        grey.astype(np.float32), next(maps), next(maps), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    patches = patches.reshape(count, HEIGHT, WIDTH + 2)
    dx, dy = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2], patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    strength, angle = cv2.cartToPolar(dx.reshape(count, -1), dy.reshape(count, -1))

    # Each gradient is shared between two bins, whatever its sign, and between the cells round it.
    place = angle * np.float32(BINS / np.pi)
    lower = place.astype(np.int32)
    upper_share = strength * (place - lower.astype(np.float32))
    votes, first = np.zeros((count, strength.shape[1], BINS), np.float32), np.arange(0, strength.size * BINS, BINS)
    votes.reshape(-1)[first + lower.ravel() % BINS] = (strength - upper_share).ravel()
    votes.reshape(-1)[first + (lower.ravel() + 1) % BINS] = upper_share.ravel()
    pooling = np.maximum(1 - np.abs((np.arange(WIDTH) + 0.5) / CELL - 0.5 - np.arange(COLUMNS)[:, None]), 0).astype(
        np.float32
    )
    cells = pooling @ (pooling @ votes.reshape(count, WIDTH, -1)).reshape(count, ROWS, WIDTH, BINS)

    energy = np.square(cells).sum(3, keepdims=True)
    cells = np.sqrt(cells / np.sqrt(energy + energy.mean((1, 2), keepdims=True) + 1)).reshape(count, SIZE)
    return cells / (np.linalg.norm(cells, axis=1, keepdims=True) + 1e-6)
