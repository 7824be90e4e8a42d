"""Runs the detector over one scale of a picture, in tiles, and turns its map of word cores into boxes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from shelfread.geometry import rotated
from shelfread.network import Network

TILE = 1024
CONTEXT = 16  # pixels round a tile that the network sees, but whose output is dropped
STRIDE = 32  # the network takes multiples of this
CORE_CHANCE = 0.3
LEAST_CELLS = 4

Tile = tuple[int, int, int, int]  # left, top, right, bottom


class Cells(NamedTuple):
    """The cells, two pixels a side, that belong to the core of some word."""

    x: np.ndarray
    y: np.ndarray
    chance: np.ndarray
    shape: np.ndarray  # rows of log height - 3, cos 2t, sin 2t, cos t and sin t


def spans(side: int) -> list[tuple[int, int]]:
    """Cuts a side into equal parts that, with their context, fill the network's strides."""
    count = math.ceil(side / (TILE - 2 * CONTEXT))
    step = math.ceil(side / count / STRIDE) * STRIDE
    return [(edge, min(edge + step, side)) for edge in range(0, side, step)]


def tiles(pixels: np.ndarray) -> list[Tile]:
    height, width = pixels.shape[:2]
    return [(left, top, right, bottom) for top, bottom in spans(height) for left, right in spans(width)]


def scan(network: Network, pixels: np.ndarray, tile: Tile) -> Cells:
    left, top, right, bottom = tile
    x0, y0 = max(left - CONTEXT, 0), max(top - CONTEXT, 0)
    view = pixels[y0 : bottom + CONTEXT, x0 : right + CONTEXT]
    below, beside = -view.shape[0] % STRIDE, -view.shape[1] % STRIDE
    core, shape = network(cv2.copyMakeBorder(view, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(127,) * 3)[None])
    dx, dy = (left - x0) // 2, (top - y0) // 2
    own = core[0, 0, dy : (bottom - y0) // 2, dx : (right - x0) // 2]
    y, x = np.divmod(np.flatnonzero(own > CORE_CHANCE), max(own.shape[1], 1))
    return Cells(x + left // 2, y + top // 2, own[y, x], shape[0][:, (y + dy) // 2, (x + dx) // 2])


def word_boxes(parts: list[Cells]) -> tuple[np.ndarray, np.ndarray]:
    """For each connected core: its word's box, and its mean chance."""
    if not any(len(part.x) for part in parts):
        return np.zeros((0, 5)), np.zeros(0)
    x, y, chance, shape = (np.concatenate(field, -1) for field in zip(*parts, strict=True))
    mask = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    mask[y, x] = 1
    label = cv2.connectedComponents(mask, connectivity=4)[1][y, x] - 1
    area, mass = np.bincount(label), np.bincount(label, chance)

    log_height, cos2, sin2, cos1, sin1 = (np.bincount(label, row * chance) / mass for row in shape)
    height = np.exp(log_height + 3)
    points = np.column_stack([x, y]) * 2.0 + 1
    centre = np.column_stack([np.bincount(label, column) / area for column in points.T])
    dx, dy = (points - centre[label]).T
    xx, xy, yy = (np.bincount(label, product) / area for product in (dx * dx, dx * dy, dy * dy))
    long = xx + yy > (2.2 * height) ** 2 / 12  # a long core gives its own axis more exactly
    angle = np.where(long, np.arctan2(2 * xy, xx - yy), np.arctan2(sin2, cos2)) / 2
    angle += np.pi * (cos1 * np.cos(angle) + sin1 * np.sin(angle) < 0)

    along = dx * np.cos(angle)[label] + dy * np.sin(angle)[label]
    first, last = np.zeros(len(area)), np.zeros(len(area))
    np.minimum.at(first, label, along)
    np.maximum.at(last, label, along)
    centre += rotated(np.column_stack([(first + last) / 2, np.zeros(len(area))]), angle)
    length = np.maximum(last - first, 1)
    width = np.minimum(length + 0.5 * height, length / 0.4)  # undoes the shrinking of a word to its core
    keep = area >= LEAST_CELLS
    return np.column_stack([centre, width, height, angle])[keep], (mass / area)[keep]
