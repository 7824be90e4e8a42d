"""Divides the words of a shelf among its packs.

Repetition gives the scale: a word's next copy is one pack's width away, and two copies are on two packs.
"""

from dataclasses import dataclass

import numpy as np

from shelfread.geometry import HEIGHT, WIDTH, Pairs, X, Y, best_rows, bounds, near_pairs, upright

COPY_REACH = 30.0  # in heights of the word
SIZE_RATIO = 1.45  # of the heights of two copies
SAME_SIZE = 1.15  # of their widths; a pack often shows its brand again, smaller
WIDEST, TALLEST = 1.03, 3.2  # the print of one pack, in distances to the next
LINE_GAP, SIDE_GAP = 0.9, 1.6  # between words side by side: in the smaller's height, and in the larger's if they repeat
STACK_GAP = 0.9  # between words one above the other, in widths of their pack


@dataclass(frozen=True)
class Print:
    """The words on packs."""

    boxes: np.ndarray
    texts: np.ndarray
    keys: np.ndarray  # equal for equal texts
    confidence: np.ndarray

    def __getitem__(self, which: np.ndarray) -> Print:
        return Print(self.boxes[which], self.texts[which], self.keys[which], self.confidence[which])


@dataclass
class Facing:
    words: list[int]
    extent: list[float]  # left, top, right and bottom of its print
    pitch: float  # how far away the next pack of its kind is; infinite if none is
    sizes: dict[int, float]  # the width of each key on it

    @property
    def width(self) -> float:
        return self.extent[2] - self.extent[0]


def side_by_side(words: Print) -> Pairs:
    """Each word, and its nearest copy in the same row."""
    boxes, extents = words.boxes, upright(bounds(words.boxes))
    reach = extents.copy()
    reach[:, WIDTH] += 2 * COPY_REACH * boxes[:, HEIGHT]
    reach[:, HEIGHT] *= 3
    # Moving each key to a height of its own lets one search find equal keys only.
    lift = words.keys * (4 * np.ptp(bounds(reach)[:, [1, 3]]))
    i, j = near_pairs(reach + lift[:, None] * np.eye(5)[Y], extents + lift[:, None] * np.eye(5)[Y])
    run, rise = np.abs(boxes[i, :2] - boxes[j, :2]).T
    keep = (
        (run > 0.9 * extents[i, WIDTH])
        & (rise < 0.4 * run)
        & (np.abs(np.log(boxes[i, HEIGHT] / boxes[j, HEIGHT])) < np.log(SIZE_RATIO))
    )
    rows = best_rows(i[keep], -run[keep])
    return i[keep][rows], j[keep][rows]


def facings_of(words: Print, copies: Pairs, bands: np.ndarray) -> list[Facing]:
    """Joins the closest words first. `bands` tells which two rails each word lies between."""
    boxes, extents = words.boxes, bounds(words.boxes)
    pitch = np.full(len(boxes), np.inf)
    pitch[copies[0]] = np.abs(boxes[copies[0], X] - boxes[copies[1], X])
    facing_of = [
        Facing([index], extent, own_pitch, {key: size} if len(text) > 2 else {})
        for index, (extent, own_pitch, key, size, text) in enumerate(
            zip(
                extents.tolist(),
                pitch.tolist(),
                words.keys.tolist(),
                boxes[:, WIDTH].tolist(),
                words.texts,
                strict=True,
            )
        )
    ]
    plain_boxes = upright(extents)
    reach = plain_boxes.copy()
    reach[:, WIDTH] += 2 * SIDE_GAP * boxes[:, HEIGHT]
    reach[:, HEIGHT] += (
        2 * STACK_GAP * np.where(np.isfinite(pitch), np.minimum(pitch, 12 * boxes[:, HEIGHT]), 8 * boxes[:, HEIGHT])
    )
    i, j = near_pairs(reach, plain_boxes)
    i, j = i[(i != j) & (bands[i] == bands[j])], j[(i != j) & (bands[i] == bands[j])]
    offsets = np.abs(plain_boxes[i, :2] - plain_boxes[j, :2])
    gaps = offsets - (plain_boxes[i, 2:4] + plain_boxes[j, 2:4]) / 2
    smaller = np.minimum(boxes[i, HEIGHT], boxes[j, HEIGHT])
    in_line = (offsets[:, Y] < 0.6 * smaller) & (gaps[:, X] < LINE_GAP * smaller)
    costs = np.where(in_line, 2 * gaps[:, X], gaps[:, Y].clip(0) + 4 * gaps[:, X].clip(0) + 0.4 * offsets[:, X])
    order = np.argsort(costs, kind="stable")
    for a, b, inline, size in zip(
        *(column[order].tolist() for column in (i, j, in_line, boxes[i, HEIGHT])), strict=True
    ):
        first, second = facing_of[a], facing_of[b]
        if first is not second and fit_one_pack(first, second, inline, size):
            first.words += second.words
            first.extent, first.pitch = union(first.extent, second.extent), min(first.pitch, second.pitch)
            first.sizes |= {key: max(size, first.sizes.get(key, 0)) for key, size in second.sizes.items()}
            for word in second.words:
                facing_of[word] = first
    return list({id(facing): facing for facing in facing_of}.values())


def union(first: list[float], second: list[float]) -> list[float]:
    return [min(first[0], second[0]), min(first[1], second[1]), max(first[2], second[2]), max(first[3], second[3])]


def fit_one_pack(first: Facing, second: Facing, in_line: bool, size: float) -> bool:
    left, top, right, bottom = union(first.extent, second.extent)
    pitch, widest = min(first.pitch, second.pitch), max(first.width, second.width)
    if right - left > max(WIDEST * pitch, 1.05 * widest):
        return False
    if any(
        1 / SAME_SIZE < first.sizes[key] / second.sizes[key] < SAME_SIZE
        for key in first.sizes.keys() & second.sizes.keys()
    ):
        return False
    if in_line:
        return True
    width = min(pitch, max(1.5 * widest, 5 * size))
    side_gap = right - left - first.width - second.width
    stack_gap = bottom - top - sum(facing.extent[3] - facing.extent[1] for facing in (first, second))
    return (
        side_gap < (SIDE_GAP * size if pitch < np.inf else 0)
        and stack_gap < STACK_GAP * width
        and bottom - top < TALLEST * width
    )
