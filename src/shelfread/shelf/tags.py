"""The extent of a price tag: the patch of one colour that its price is printed on."""

import cv2
import numpy as np

from shelfread.geometry import ANGLE, HEIGHT, WIDTH, local, rotated
from shelfread.media.pyramid import Pyramid

CELLS = 5  # for each height of the price
REACH = 7.0, 3.5  # the most that a tag extends beside and above its price, in the same heights
OPEN_SIDES = 4.5, 1.0  # taken to the left and to the right where the tag has the colour of its rail
TOLERANCE = 26


def tag_round(price: np.ndarray, pyramid: Pyramid) -> tuple[np.ndarray, float]:
    """The tag's box, and the share of the price's close surroundings that have the tag's colour."""
    step, half_width = price[HEIGHT] / CELLS, min(round(price[WIDTH] / price[HEIGHT] * CELLS / 2), 60)
    x, y = half_width + int(REACH[0] * CELLS), int((REACH[1] + 0.5) * CELLS)
    patch = pyramid.cut((price[0], price[1], 2 * x * step, 2 * y * step, price[ANGLE]), 2 * x, 2 * y)
    near = slice(y - CELLS, y + CELLS), slice(x - half_width - 3, x + half_width + 3)
    ground = np.median(patch[near].reshape(-1, 3), axis=0)
    gaps = cv2.absdiff(patch, np.full_like(patch, ground))
    paper: np.ndarray = (np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2]) < TOLERANCE).view(np.uint8)
    plainness = float(paper[near].mean())
    paper[y - CELLS // 2 : y + CELLS // 2 + 1, x - half_width : x + half_width] = 1
    paper = cv2.morphologyEx(paper, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))  # over the strokes of its text
    labels = cv2.connectedComponents(paper, connectivity=4)[1]
    own = labels == labels[y, x]
    # Thin leaks, into a rail's highlight say, are no part of it.
    rows = np.flatnonzero(own.sum(1) >= max(half_width, 1))
    columns = np.flatnonzero(own[rows[0] : rows[-1] + 1].sum(0) >= min(0.3 * (rows[-1] - rows[0]), CELLS))
    left = columns[0] if columns[0] > 1 else x - half_width - OPEN_SIDES[0] * CELLS
    right = columns[-1] + 1 if columns[-1] + 2 < 2 * x else x + half_width + OPEN_SIDES[1] * CELLS
    top, bottom = rows[0], rows[-1] + 1
    centre = price[:2] + rotated(np.array([(left + right) / 2 - x, (top + bottom) / 2 - y]) * step, price[ANGLE])
    return np.array([*centre, (right - left) * step, (bottom - top) * step, price[ANGLE]]), plainness


def parted(tags: np.ndarray, prices: np.ndarray, pairs: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Cuts each tag short of the prices of the others that it meets."""
    tags = tags.copy()
    for own, other in zip(*pairs, strict=True):
        tag = tags[own]
        (mine, theirs), halves = local(prices[[own, other], :2], tag) * tag[2:4], prices[[own, other], 2:4] / 2
        if own == other or (np.abs(theirs) - halves[1] > tag[2:4] / 2).any():
            continue
        axis = int((np.abs(theirs - mine) - halves.sum(0)).argmax())
        side = np.sign(theirs[axis] - mine[axis])
        near_edge, far_edge = side * mine[axis] + halves[0, axis], side * theirs[axis] - halves[1, axis]
        # Most tags have their text to the left of the price and above it.
        edge = near_edge + max(far_edge - near_edge, 0) * (0.25 if side > 0 else 0.75)
        loss = max(tag[2 + axis] / 2 - max(edge, 1 - tag[2 + axis] / 2), 0)
        tag[:2] -= rotated(np.eye(2)[axis] * side * loss / 2, tag[ANGLE])
        tag[2 + axis] -= loss
    return tags
