"""What the ink of a number shows, beyond its characters."""

import cv2
import numpy as np

SMALL_CENTS = 0.8  # of the height of the digits before them
STRIKE = 0.93  # the share of a number's width that a line through it covers


def ink_of(crop: np.ndarray) -> np.ndarray:
    """1 for the ink, which is the shade that the crop's rim has less of."""
    light = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    return 1 - light if light[[0, -1]].mean() + light[:, [0, -1]].mean() > 1 else light


def has_small_cents(crop: np.ndarray) -> bool:
    """Whether the last two digits are smaller than the one before them."""
    stats = cv2.connectedComponentsWithStats(ink_of(crop))[2][1:]
    stats = stats[stats[:, cv2.CC_STAT_HEIGHT] > 0.25 * len(crop)]
    heights = stats[np.argsort(stats[:, cv2.CC_STAT_LEFT]), cv2.CC_STAT_HEIGHT]
    return len(heights) > 2 and bool(heights[-2:].max() < SMALL_CENTS * heights[-3])


def is_struck_out(crop: np.ndarray) -> bool:
    """Whether one straight line of ink, level or slanted, runs through all of it."""
    ink, (height, width) = ink_of(crop), crop.shape[:2]
    x = np.arange(int(0.12 * width), int(0.88 * width))
    middles, rises = np.linspace(0.38, 0.62, 9)[:, None, None], np.linspace(-0.8, 0.8, 17)[:, None]
    y = (height * (middles + rises * (x / width - 0.5))).astype(int).clip(0, height - 1)
    return bool(ink[y, x].mean(-1).max() >= STRIKE and ink[height // 4 : -height // 4, x].mean() < 0.6)
