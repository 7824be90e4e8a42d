"""Groups letters into words at several scales, for the two detectors that learn nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shelfread.geometry import HEIGHT, WIDTH, Y, areas, bounds, components, distinct, grown, near_pairs, upright
from shelfread.media.pyramid import Pyramid

LEVELS = 4
HEIGHTS = 8, 80  # of a letter, in pixels of its level
ASPECTS = 0.1, 3.0
RATIO = 2.0  # of the heights, and of the strokes, of neighbours
GAP, DRIFT = 0.4, 0.3  # between neighbours' sides, and between their middles, in heights of the taller
COLOUR_GAP = 45
LEAST_LETTERS = 3
SAME_WORD = 0.3


class Letters(NamedTuple):
    boxes: np.ndarray
    colours: np.ndarray
    strokes: np.ndarray


def from_rectangles(rectangles: np.ndarray) -> np.ndarray:
    """Boxes from OpenCV's left, top, width and height."""
    return upright(np.hstack([rectangles[:, :2], rectangles[:, :2] + rectangles[:, 2:4]]))


def letter_shaped(boxes: np.ndarray) -> np.ndarray:
    height, aspect = boxes[:, HEIGHT], boxes[:, WIDTH] / boxes[:, HEIGHT]
    return (HEIGHTS[0] <= height) & (height <= HEIGHTS[1]) & (ASPECTS[0] <= aspect) & (aspect <= ASPECTS[1])


def words_of(letters: Letters) -> np.ndarray:
    boxes = letters.boxes
    i, j = near_pairs(grown(boxes, GAP, 0), boxes)
    taller = boxes[i, HEIGHT]
    linked = (taller >= boxes[j, HEIGHT]) & (taller < RATIO * boxes[j, HEIGHT])
    linked &= np.abs(boxes[i, Y] - boxes[j, Y]) < DRIFT * taller
    linked &= np.abs(np.log(letters.strokes[i] / letters.strokes[j])) < np.log(RATIO)
    linked &= np.linalg.norm(letters.colours[i] - letters.colours[j], axis=1) < COLOUR_GAP
    word = components(len(boxes), (i[linked], j[linked]))
    extents = bounds(boxes)
    np.minimum.at(extents[:, :2], word, extents[:, :2].copy())
    np.maximum.at(extents[:, 2:], word, extents[:, 2:].copy())
    words = upright(extents[np.bincount(word, minlength=len(word)) >= LEAST_LETTERS])
    return words[words[:, WIDTH] > words[:, HEIGHT]]


def detect_words(pyramid: Pyramid, find_letters: Callable[[np.ndarray], list[Letters]]) -> np.ndarray:
    """`find_letters` gives a picture's dark letters and its light ones."""
    found = [np.zeros((0, 5))]
    for level, pixels in enumerate(pyramid.levels[:LEVELS]):
        if min(pixels.shape[:2]) >= HEIGHTS[0]:
            found += [words_of(letters) * 2**level for letters in find_letters(pixels)]
    boxes = np.concatenate(found)
    return boxes[distinct(boxes, areas(boxes), SAME_WORD)]
