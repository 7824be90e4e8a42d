"""A picture at every halving of its size, and straight cuts from it."""

import math

import cv2
import numpy as np

from shelfread.geometry import Box


class Pyramid:
    def __init__(self, pixels: np.ndarray) -> None:
        self.levels = [pixels]
        while min((last := self.levels[-1]).shape[:2]) >= 16:
            even = last[: len(last) // 2 * 2, : last.shape[1] // 2 * 2]  # keeps the scale at exactly one half
            self.levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        self.height, self.width = pixels.shape[:2]

    def at_most(self, pixels: int) -> np.ndarray:
        """The largest level with no more pixels than this, or else the smallest."""
        return next((level for level in self.levels if level.shape[0] * level.shape[1] <= pixels), self.levels[-1])

    def cut(self, box: Box, width: int, height: int, shear: float = 0.0) -> np.ndarray:
        """Stretches the box to this size, from the level that avoids aliasing."""
        level = min(int(math.log2(max(box[3] / (0.875 * height), 1))), len(self.levels) - 1)
        x, y, step_x, step_y = (value / 2**level for value in (box[0], box[1], box[2] / width, box[3] / height))
        cos, sin = math.cos(box[4]), math.sin(box[4])
        a, b, c, d = cos * step_x, (shear * cos - sin) * step_y, sin * step_x, (shear * sin + cos) * step_y
        u, v = (width - 1) / 2, (height - 1) / 2
        # Only the region round the box is handed over: OpenCV cannot warp from more than 32,767 pixels a side.
        pixels = self.levels[level]
        reach_x, reach_y = abs(a) * u + abs(b) * v + 3, abs(c) * u + abs(d) * v + 3
        left, top = min(max(int(x - reach_x), 0), pixels.shape[1] - 1), min(max(int(y - reach_y), 0), len(pixels) - 1)
        region = pixels[top : max(int(y + reach_y), top + 1), left : max(int(x + reach_x), left + 1)]
        matrix = np.array([[a, b, x - left - 0.5 - a * u - b * v], [c, d, y - top - 0.5 - c * u - d * v]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(region, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
