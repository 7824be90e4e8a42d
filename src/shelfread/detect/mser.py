"""Letters as Maximally Stable Extremal Regions (Matas, Chum, Urban and Pajdla, BMVC 2002)."""

import cv2
import numpy as np

from shelfread.detect.letters import HEIGHTS, Letters, from_rectangles, letter_shaped
from shelfread.geometry import areas, distinct

DELTA, LEAST_AREA = 6, 16
FILL = 0.2, 0.95  # the share of its box that a letter covers
SAME_LETTER = 0.4


def mser_letters(pixels: np.ndarray) -> list[Letters]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return [letters_in(image, pixels) for image in (grey, 255 - grey)]


def letters_in(grey: np.ndarray, pixels: np.ndarray) -> Letters:
    finder = cv2.MSER.create(DELTA, LEAST_AREA, HEIGHTS[1] ** 2, min_diversity=0.2)
    finder.setPass2Only(True)  # one polarity at a time
    regions, rectangles = finder.detectRegions(grey)
    boxes, sizes = from_rectangles(np.reshape(rectangles, (-1, 4))), np.array([len(region) for region in regions])
    kept = np.flatnonzero(letter_shaped(boxes) & (FILL[0] * areas(boxes) < sizes) & (sizes < FILL[1] * areas(boxes)))
    kept = kept[distinct(boxes[kept], sizes[kept], SAME_LETTER)]  # a letter is stable over several thresholds
    colours = np.array([pixels[tuple(np.transpose(regions[index])[::-1])].mean(0) for index in kept.tolist()]).reshape(
        -1, 3
    )
    return Letters(boxes[kept], colours, sizes[kept] / boxes[kept, 2:4].sum(1))
