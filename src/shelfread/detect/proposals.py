"""Word proposals from every scale of a picture."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from shelfread.detect.cores import STRIDE, Cells, Tile, scan, tiles, word_boxes
from shelfread.geometry import HEIGHT, distinct
from shelfread.media.pyramid import Pyramid
from shelfread.network import Network
from shelfread.workers import Workers

LEVEL_STEP = 2  # one scale finds print from 8 to over 64 pixels high, so every second halving is enough
LEAST_HEIGHT = 7.5  # in pixels of the picture
LEAST_COARSE_HEIGHT = 9.0  # in pixels of a resized picture
SMALL_PICTURE, SMALL_PRINT = 1_500_000, 12  # such print in a picture of so few pixels is also sought at double size
# Weaker cores are seldom read rightly, above all in small print; only the repetition prior looks at them.
READABLE_HEIGHTS, READABLE_CORES = (8.0, 16.0), (0.82, 0.55)
SAME_BOX = 0.55  # the overlap from which two scales have found one box
FLAT = 6  # grey levels between neighbouring pixels of the quarter-size picture, below which there is no print


@dataclass(frozen=True)
class Proposals:
    boxes: np.ndarray
    core: np.ndarray  # the detector's mean chance over the word's core
    cells: tuple[tuple[float, Cells], ...] = ()  # what the detector saw, by scale

    def __getitem__(self, which: np.ndarray) -> Proposals:
        return Proposals(self.boxes[which], self.core[which], self.cells)

    @functools.cached_property
    def readable(self) -> np.ndarray:
        """Which are worth reading."""
        strong = self.core > np.interp(self.boxes[:, HEIGHT], READABLE_HEIGHTS, READABLE_CORES)
        return strong & np.isin(np.arange(len(strong)), distinct(self.boxes, self.core, SAME_BOX))


def detect(network: Network, pyramid: Pyramid, workers: Workers, enlarge: bool = True) -> Proposals:
    full = [part for tile in tiles(pyramid.levels[0]) if (part := busy_part(pyramid, tile))]
    if not full:
        return Proposals(*word_boxes([]))
    scales = [(1.0, pyramid.levels[0], full)]
    scales += [(0.5**level, pixels, tiles(pixels)) for level, pixels in enumerate(pyramid.levels)][
        LEVEL_STEP::LEVEL_STEP
    ]
    found = scanned(network, scales, workers)
    heights = found.boxes[:, HEIGHT]
    if (
        enlarge
        and pyramid.width * pyramid.height <= SMALL_PICTURE
        and ((heights < SMALL_PRINT) & (found.core > min(READABLE_CORES))).any()
    ):
        enlarged = cv2.resize(pyramid.levels[0], None, fx=2, fy=2)
        small = scanned(network, [(2.0, enlarged, tiles(enlarged))], workers)
        found = joined([found[heights >= LEAST_COARSE_HEIGHT], small[small.boxes[:, HEIGHT] < 1.25 * SMALL_PRINT]])
    return found


def scanned(network: Network, scales: list[tuple[float, np.ndarray, list[Tile]]], workers: Workers) -> Proposals:
    jobs = [(pixels, tile) for _, pixels, parts in scales for tile in parts]
    cells = iter(workers.map(lambda job: scan(network, *job), jobs))
    found = []
    for scale, _, parts in scales:
        own = [next(cells) for _ in parts]
        level = Proposals(*word_boxes(own), tuple((scale, part) for part in own))
        level = level[level.boxes[:, HEIGHT] >= (LEAST_HEIGHT if scale == 1 else LEAST_COARSE_HEIGHT)]
        level.boxes[:, :4] /= scale
        found.append(level)
    return joined(found)


def joined(parts: list[Proposals]) -> Proposals:
    boxes, core = np.concatenate([part.boxes for part in parts]), np.concatenate([part.core for part in parts])
    return Proposals(boxes, core, tuple(cells for part in parts for cells in part.cells))


def busy_part(pyramid: Pyramid, tile: Tile) -> Tile | None:
    """The tile without its flat margins, or None if it is all flat."""
    left, top, right, bottom = tile
    level = min(2, len(pyramid.levels) - 1)
    view = pyramid.levels[level][top >> level : bottom >> level, left >> level : right >> level]
    if not view.size:
        return None
    edges = cv2.morphologyEx(view, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    x, y, width, height = cv2.boundingRect((edges >= FLAT).view(np.uint8).reshape(len(view), -1))
    if not width:
        return None
    x0, x1 = (x // 3 << level) // STRIDE - 1, ((x + width) // 3 << level) // STRIDE + 2
    y0, y1 = (y << level) // STRIDE - 1, (y + height << level) // STRIDE + 2
    return (
        left + max(x0, 0) * STRIDE,
        top + max(y0, 0) * STRIDE,
        min(left + x1 * STRIDE, right),
        min(top + y1 * STRIDE, bottom),
    )
