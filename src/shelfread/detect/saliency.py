"""The text saliency of each pixel, for ranking boxes as the published prior does."""

import cv2
import numpy as np

from shelfread.detect.proposals import Proposals
from shelfread.geometry import areas, corners, grown
from shelfread.media.pyramid import Pyramid


class Saliency:
    """The detector's chance of a word's core, the highest over all scales."""

    def __init__(self, proposals: Proposals, width: int, height: int) -> None:
        chances = np.zeros((height // 2 + 1, width // 2 + 1), np.uint8)
        for scale, cells in proposals.cells:
            if len(cells.x):
                x, y = cells.x - cells.x.min(), cells.y - cells.y.min()
                patch = np.zeros((y.max() + 2, x.max() + 2), np.uint8)
                patch[y, x] = 255 * cells.chance
                scaled = cv2.resize(patch, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_NEAREST)
                view = chances[int(cells.y.min() / scale) :, int(cells.x.min() / scale) :][
                    : len(scaled), : scaled.shape[1]
                ]
                np.maximum(view, scaled[: len(view), : view.shape[1]], out=view)
        if not proposals.cells:  # a detector that gives only boxes
            for quad, core in zip(corners(grown(proposals.boxes, -0.2, -0.25)) / 2, proposals.core, strict=True):
                cv2.fillConvexPoly(chances, quad.round().astype(np.int32), (255 * core,))
        self._pyramid = Pyramid(chances)

    def summed(self, boxes: np.ndarray) -> np.ndarray:
        halves = (boxes * [0.5, 0.5, 0.5, 0.5, 1]).tolist()
        return areas(boxes) * np.array([self._pyramid.cut(box, 24, 8).mean() / 255 for box in halves])
