"""How alike two sightings look."""

from collections.abc import Sequence

import cv2
import numpy as np

from shelfread.geometry import HEIGHT, WIDTH, as_boxes
from shelfread.recognize.sightings import Sighting

THUMBNAIL = 16, 8
TINT_SPREAD, SIZE_SPREAD = 0.25, 0.7  # gaps, in colour shares and log size, that cut likeness to a third
NEIGHBOURHOOD = 1200  # sightings that are all compared with each other


class Looks:
    def __init__(self, sightings: Sequence[Sighting]) -> None:
        doubles = [cv2.resize(s.crop, (2 * THUMBNAIL[0], 2 * THUMBNAIL[1])) for s in sightings]
        thumbnails = [cv2.resize(double, THUMBNAIL, interpolation=cv2.INTER_AREA) for double in doubles]
        pixels = np.array(thumbnails, np.float32).reshape(-1, THUMBNAIL[0] * THUMBNAIL[1], 3)
        means = np.einsum("npc->nc", pixels) / pixels.shape[1]
        grey = np.einsum("npc->np", pixels) - means.sum(1, keepdims=True)
        self._patterns = grey / (np.linalg.norm(grey, axis=1, keepdims=True) + 1)
        tints = (means + 10) / (means + 10).sum(1, keepdims=True)
        sizes = np.log(as_boxes(s.box for s in sightings)[:, [WIDTH, HEIGHT]])
        self._traits = np.column_stack([tints / TINT_SPREAD, sizes / SIZE_SPREAD])

    def likeness(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """From 0 to 1, by pattern, colour and size."""
        pattern = np.einsum("np,np->n", self._patterns[i], self._patterns[j]).clip(0)
        return pattern * np.exp(-np.square(self._traits[i] - self._traits[j]).sum(1))


def neighbourhoods(centres: np.ndarray, indexes: np.ndarray | None = None) -> list[np.ndarray]:
    """Halves a crowded picture until each part is small enough to compare pairwise, so that time stays linear."""
    indexes = np.arange(len(centres)) if indexes is None else indexes
    if len(indexes) <= NEIGHBOURHOOD:
        return [indexes] if len(indexes) else []
    order = np.argsort(centres[indexes, np.ptp(centres[indexes], axis=0).argmax()], kind="stable")
    return [part for half in np.array_split(indexes[order], 2) for part in neighbourhoods(centres, half)]
