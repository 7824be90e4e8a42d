"""Rotated boxes, their overlap, and neighbour search.

A box is (centre x, centre y, width, height, angle), and many boxes are an array of such rows. The angle is the reading
direction in radians, with y pointing down. Coordinates are continuous: pixel (0, 0) covers 0..1.
"""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from shelfread.results import Quad

Box = tuple[float, float, float, float, float]
Pairs = tuple[np.ndarray, np.ndarray]
FEW_PAIRS = 2500  # so few are compared sooner than a grid is built
X, Y, WIDTH, HEIGHT, ANGLE = range(5)
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def as_boxes(boxes: Iterable[ArrayLike]) -> np.ndarray:
    return np.array(list(boxes), float).reshape(-1, 5)


def rotated(vectors: np.ndarray, angles: ArrayLike) -> np.ndarray:
    cos, sin, x, y = np.cos(angles), np.sin(angles), vectors[..., 0], vectors[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], -1)


def turn(angles: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The size of the smaller turn from one direction to another, 0 to pi."""
    return np.abs((angles - others + np.pi) % (2 * np.pi) - np.pi)


def corners(boxes: np.ndarray) -> np.ndarray:
    """Top left, top right, bottom right and bottom left, as the word reads."""
    return boxes[..., None, :2] + rotated(_CORNERS * boxes[..., None, 2:4], boxes[..., None, ANGLE])


def quads_of(boxes: np.ndarray) -> list[Quad]:
    return [(tuple(a), tuple(b), tuple(c), tuple(d)) for a, b, c, d in (corners(boxes).round(1) + 0.0).tolist()]


def enclosing(points: np.ndarray, angle: float) -> Box:
    """The smallest box at this angle round the points."""
    level = rotated(points, -angle)
    low, high = level.min(0), level.max(0)
    (x, y), (width, height) = rotated((low + high) / 2, angle).tolist(), (high - low).tolist()
    return x, y, width, height, angle


def from_quads(quads: ArrayLike) -> np.ndarray:
    """The inverse of `corners`; a quad that is no rectangle gives its mean sides."""
    points = np.asarray(quads, float).reshape(-1, 4, 2)
    along = (points[:, 1] + points[:, 2] - points[:, 0] - points[:, 3]) / 2
    down = (points[:, 2] + points[:, 3] - points[:, 0] - points[:, 1]) / 2
    return np.column_stack([points.mean(1), np.hypot(*along.T), np.hypot(*down.T), np.arctan2(*along.T[::-1])])


def grown(boxes: np.ndarray, sides: float, top_and_bottom: float) -> np.ndarray:
    """The boxes with a margin on each side, given as a share of their own height."""
    return boxes + boxes[..., HEIGHT, None] * np.array([0, 0, 2 * sides, 2 * top_and_bottom, 0])


def part_of(box: Box, start: float, stop: float, height: float) -> Box:
    """The stretch of a box between two distances from its centre, along its reading direction; at least a pixel."""
    middle, angle = (start + stop) / 2, box[ANGLE]
    return box[X] + middle * math.cos(angle), box[Y] + middle * math.sin(angle), max(stop - start, 1), height, angle


def local(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each point along and across its box, from -0.5 to 0.5 inside it."""
    return rotated(points - boxes[..., :2], -boxes[..., ANGLE]) / boxes[..., 2:4]


def upright(rectangles: np.ndarray) -> np.ndarray:
    """The inverse of `bounds`."""
    low, high = rectangles[..., :2], rectangles[..., 2:]
    return np.concatenate([(low + high) / 2, high - low, np.zeros_like(low[..., :1])], -1).astype(float)


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between the centres of the boxes in each row."""
    return np.hypot(first[..., X] - second[..., X], first[..., Y] - second[..., Y])


def areas(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., WIDTH] * boxes[..., HEIGHT]


def bounds(boxes: np.ndarray) -> np.ndarray:
    """Left, top, right and bottom of the upright rectangle round each box."""
    cos, sin = np.abs(np.cos(boxes[..., ANGLE, None])), np.abs(np.sin(boxes[..., ANGLE, None]))
    reach = (boxes[..., [WIDTH, HEIGHT]] * cos + boxes[..., [HEIGHT, WIDTH]] * sin) / 2
    return np.concatenate([boxes[..., :2] - reach, boxes[..., :2] + reach], -1)


def ranges(counts: np.ndarray) -> Pairs:
    """For counts 2, 3: the owners 0 0 1 1 1, and the places 0 1 0 1 2."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def equal_pairs(first: np.ndarray, second: np.ndarray) -> Pairs:
    """Every (i, j) with first[i] == second[j], in the order of i."""
    order = np.argsort(second, kind="stable")
    start, stop = np.searchsorted(second[order], first), np.searchsorted(second[order], first, "right")
    owners, places = ranges(stop - start)
    return owners, order[start[owners] + places]


def near_pairs(first: np.ndarray, second: np.ndarray) -> Pairs:
    """Every (i, j) whose boxes' bounds meet. A grid keeps the time near linear."""
    if not len(first) or not len(second):
        return np.zeros(0, int), np.zeros(0, int)
    a, b = bounds(first), bounds(second)
    if len(a) * len(b) <= FEW_PAIRS:
        i, j = np.nonzero(((a[:, None, :2] <= b[:, 2:]) & (b[:, :2] <= a[:, None, 2:])).all(2))
        return i, j
    sizes = np.concatenate([a[:, 2:] - a[:, :2], b[:, 2:] - b[:, :2]])
    cell = np.maximum(np.sqrt(np.square(sizes).mean(0)), 1)

    def cell_key(cells: np.ndarray) -> np.ndarray:
        return cells[:, 0] * 2**32 + cells[:, 1]

    def covered(rectangles: np.ndarray) -> Pairs:
        low, high = (rectangles[:, :2] // cell).astype(np.int64), (rectangles[:, 2:] // cell).astype(np.int64)
        span = high - low + 1
        owners, places = ranges(span.prod(1))
        return owners, cell_key(low[owners] + np.column_stack(np.divmod(places, span[owners, 1])))

    (a_owners, a_cells), (b_owners, b_cells) = covered(a), covered(b)
    a_entries, b_entries = equal_pairs(a_cells, b_cells)
    i, j = a_owners[a_entries], b_owners[b_entries]
    low, high = np.maximum(a[i, :2], b[j, :2]), np.minimum(a[i, 2:], b[j, 2:])
    # A pair may share several cells; it counts in the one that holds the corner of their intersection.
    keep = (low <= high).all(1) & (cell_key((low // cell).astype(np.int64)) == a_cells[a_entries])
    return i[keep], j[keep]


def contained(boxes: np.ndarray, points: np.ndarray) -> Pairs:
    """Every (i, j) with points[j] inside boxes[i]."""
    i, j = near_pairs(boxes, np.column_stack([points, np.zeros((len(points), 3))]))
    inside = (np.abs(local(points[j], boxes[i])) <= 0.5).all(1)
    return i[inside], j[inside]


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each box of `first` shares with the box in the same row of `second`."""
    origin = first[:, None, :2]  # OpenCV's float32 is exact enough only near the origin
    a, b = (corners(first) - origin).astype(np.float32), (corners(second) - origin).astype(np.float32)
    return np.array([max(cv2.intersectConvexConvex(p, q)[0], 0) for p, q in zip(a, b, strict=True)], float)


def overlaps(first: np.ndarray, second: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every (i, j) whose boxes overlap, and the area that they share. Within one set, the pairs with i < j."""
    others = first if second is None else second
    i, j = near_pairs(first, others)
    if second is None:
        i, j = i[i < j], j[i < j]
    shared = shared_areas(first[i], others[j])
    return i[shared > 0], j[shared > 0], shared[shared > 0]


def share_of_smaller(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return shared / np.minimum(areas(first), areas(second))


def share_of_union(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return shared / (areas(first) + areas(second) - shared)


def distinct(boxes: np.ndarray, merits: np.ndarray, overlap: float) -> np.ndarray:
    """Non-maximal suppression: the indexes that are left when no two boxes share more of their union than this."""
    i, j, shared = overlaps(boxes)
    same = share_of_union(shared, boxes[i], boxes[j]) > overlap
    return survivors(merits, (i[same], j[same]))


def best_rows(owners: np.ndarray, merits: np.ndarray, count: int = 1) -> np.ndarray:
    """The rows of each owner's `count` highest merits, by owner."""
    order = np.lexsort((-merits, owners))
    return order[np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < count]


def survivors(merits: np.ndarray, rivals: Pairs) -> np.ndarray:
    """Greedy suppression: the indexes, rising, that are left when the better of each pair of rivals stays."""
    order = np.argsort(-merits, kind="stable")
    rank = np.argsort(order)
    better, worse = np.minimum(rank[rivals[0]], rank[rivals[1]]), np.maximum(rank[rivals[0]], rank[rivals[1]])
    alive = [True] * len(merits)
    for winner, loser in sorted(zip(better.tolist(), worse.tolist(), strict=True)):
        if alive[winner]:
            alive[loser] = False
    return np.sort(order[np.array(alive, bool)])


def components(count: int, links: Pairs) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the links connect it to.

    SciPy has this too, but importing it takes half as long as reading a photo.
    """
    labels = np.arange(count)
    while not np.array_equal(a := labels[links[0]], b := labels[links[1]]):
        np.minimum.at(labels, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(labels, labels[labels]):
            labels = labels[labels]
    return labels


def members(labels: Sequence[float] | Sequence[str] | np.ndarray) -> list[list[int]]:
    """The indexes that carry each label, in the order in which the labels first appear."""
    found: dict[int, list[int]] = {}
    for index, label in enumerate(np.asarray(labels).tolist()):
        found.setdefault(label, []).append(index)
    return list(found.values())
