"""Precision and recall of ranked boxes, by the PASCAL VOC rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfread.evaluate.shelves import RIGHT, UNSCORED, WRONG
from shelfread.geometry import areas, best_rows, overlaps, share_of_union

OVERLAP = 0.5


@dataclass(frozen=True)
class Curve:
    recall: np.ndarray
    precision: np.ndarray

    @property
    def average_precision(self) -> float:
        """In percent: the area under the best precision at or beyond each recall."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float(100 * np.diff(self.recall, prepend=0) @ envelope)


def outcomes(boxes: np.ndarray, scores: np.ndarray, wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A label goes to the best box that finds it. A box that finds none, and lies mostly in `others`, is not scored."""
    i, _, shared = overlaps(boxes, others)
    found = np.where(np.bincount(i, shared, len(boxes)) >= 0.5 * areas(boxes), UNSCORED, WRONG)
    i, j, shared = overlaps(boxes, wanted)
    overlap = share_of_union(shared, boxes[i], wanted[j])
    rows = best_rows(i, overlap)
    i, j = i[rows[overlap[rows] > OVERLAP]], j[rows[overlap[rows] > OVERLAP]]
    found[i] = WRONG
    found[i[best_rows(j, scores[i])]] = RIGHT
    return found


def curve(photos: Sequence[tuple[np.ndarray, np.ndarray]], labels: int) -> Curve:
    """From each photo's scores and outcomes."""
    scores, found = map(np.concatenate, zip(*photos, strict=True))
    found = found[np.argsort(-scores, kind="stable")]
    right = np.cumsum(found[found != UNSCORED])
    return Curve(right / max(labels, 1), right / np.arange(1, len(right) + 1))
