"""Letters by the Stroke Width Transform (Epshtein, Ofek and Wexler, CVPR 2010)."""

import cv2
import numpy as np

from shelfread.detect.letters import Letters, from_rectangles, letter_shaped
from shelfread.geometry import ranges

WIDEST = 16  # pixels; wider strokes are found at a coarser level
OPPOSITE = np.cos(np.pi / 4)  # how nearly the far edge must face back
STROKE_RATIO = 3.0  # between neighbouring pixels of one letter
MOST_SPREAD, MOST_STROKES_ACROSS = 0.5, 14


def swt_letters(pixels: np.ndarray) -> list[Letters]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return [letters_in(stroke_widths(image), pixels) for image in (grey, 255 - grey)]


def stroke_widths(grey: np.ndarray) -> np.ndarray:
    """The width of the dark stroke that each pixel lies in; 255 where there is none."""
    padded = cv2.copyMakeBorder(cv2.GaussianBlur(grey, (0, 0), 0.6), *(WIDEST + 1,) * 4, cv2.BORDER_REPLICATE)
    inner = (slice(WIDEST + 1, -WIDEST - 1),) * 2
    dx, dy = cv2.Sobel(padded, cv2.CV_16S, 1, 0), cv2.Sobel(padded, cv2.CV_16S, 0, 1)
    is_edge = np.zeros(padded.shape, bool)
    is_edge[inner] = cv2.Canny(dx, dy, 50, 130, L2gradient=True)[inner]
    start = np.flatnonzero(is_edge)
    inward = -(dx.ravel()[start] + 1j * dy.ravel()[start]).astype(np.complex64)
    inward /= np.abs(inward)

    def along(rays: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
        offset = inward[rays] * steps
        return start[rays] + np.rint(offset.imag).astype(int) * padded.shape[1] + np.rint(offset.real).astype(int)

    flying, lengths = np.arange(len(start)), np.zeros(len(start), int)
    for step in range(2, WIDEST + 1):
        spot = along(flying, step)
        hit = is_edge.ravel()[spot]
        facing = (inward[np.searchsorted(start, spot[hit])] * inward[flying[hit]].conj()).real < -OPPOSITE
        lengths[flying[hit][facing]] = step
        flying = flying[~hit]

    ray, step_of = ranges(lengths)
    spots, widths = along(ray, step_of), np.full(padded.size, 255, np.uint8)
    np.minimum.at(widths, spots, lengths[ray].astype(np.uint8))
    # At a corner every ray is too long, so no pixel keeps more than the median along its ray.
    in_order = np.sort(ray * 256 + widths[spots]) % 256
    np.minimum.at(widths, spots, in_order[np.arange(len(ray)) - step_of + lengths[ray] // 2].astype(np.uint8))
    return widths.reshape(padded.shape)[inner]


def letters_in(widths: np.ndarray, pixels: np.ndarray) -> Letters:
    thinnest_neighbour = cv2.erode(widths, np.ones((3, 3), np.uint8))
    in_stroke = (widths < 255) & (widths <= STROKE_RATIO * thinnest_neighbour.astype(np.float32))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(in_stroke.view(np.uint8))
    label, width, area = labels[in_stroke], widths[in_stroke].astype(float), stats[:, cv2.CC_STAT_AREA].clip(1)
    mean, square, *colour = (
        np.bincount(label, values, count) / area for values in (width, width**2, *pixels[in_stroke].T)
    )
    boxes = from_rectangles(stats.clip(1))
    keep = letter_shaped(boxes) & (square - mean**2 <= (MOST_SPREAD * mean) ** 2)
    keep &= np.hypot(*boxes[:, 2:4].T) < MOST_STROKES_ACROSS * mean
    return Letters(boxes[keep], np.column_stack(colour)[keep], mean[keep])
