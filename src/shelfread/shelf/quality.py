"""Whether a picture is too dark or too blurred to trust."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from shelfread.media.pyramid import Pyramid
from shelfread.results import Flaw

JUDGED_PIXELS = 1_000_000
DARK = 60  # the grey level of the brightest parts
BLURRED = 0.3
LEGIBLE = 0.8  # soft print that is read with this mean confidence is good enough


def sharpness(grey: np.ndarray) -> float:
    """The share of the edges' strength that a little more blur would take away: about 0.5 when sharp."""
    own, softer = (
        math.hypot(*(cv2.norm(cv2.Sobel(image, cv2.CV_16S, *axis)) for axis in ((1, 0), (0, 1))))
        for image in (grey, cv2.GaussianBlur(grey, (7, 7), 1.5))
    )
    return float(1 - softer / own) if own else 0.0


def flaws_of(pyramid: Pyramid, confidences: Sequence[float]) -> tuple[Flaw, ...]:
    grey = cv2.cvtColor(pyramid.at_most(JUDGED_PIXELS), cv2.COLOR_RGB2GRAY)
    if np.percentile(grey[::4, ::4], 99) < DARK and grey.max() < 2.5 * DARK:
        return ("dark",)
    if (len(confidences) and np.mean(confidences) > LEGIBLE) or cv2.meanStdDev(grey)[1].item() < 3:
        return ()
    return ("blurred",) if sharpness(grey) < BLURRED else ()
