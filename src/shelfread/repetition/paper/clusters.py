"""Section 3.2.1: connected components of proposals that are alike in look and size, and do not overlap."""

import numpy as np

from shelfread.geometry import HEIGHT, WIDTH, components, local, overlaps
from shelfread.repetition.paper.features import Features
from shelfread.repetition.paper.settings import PaperSettings


def histograms(boxes: np.ndarray, features: Features, settings: PaperSettings) -> np.ndarray:
    """Each box's visual words, pooled in bins along it. They add up to one, or are all zero."""
    counts = np.zeros((len(boxes), settings.spatial_bins, settings.visual_words), np.float32)
    for box, own in zip(boxes, counts, strict=True):
        inside = features.within(box)
        bins = ((local(features.points[inside], box)[:, 0] + 0.5) * settings.spatial_bins).astype(int)
        np.add.at(own, (bins.clip(0, settings.spatial_bins - 1), features.words[inside]), 1 / max(len(inside), 1))
    return counts.reshape(len(boxes), settings.spatial_bins * settings.visual_words)


def chi_squared(counts: np.ndarray) -> np.ndarray:
    """Between all pairs, from 0 to 1. A box with no features is like no other.

    Half the sum of (a - b)^2 / (a + b) is one less the sum of 2ab / (a + b), which needs only the bins that both fill.
    """
    distances = np.ones((len(counts), len(counts)), np.float32)
    for column in counts.T:
        filled = np.flatnonzero(column)
        a, b = column[filled, None], column[filled]
        distances[np.ix_(filled, filled)] -= 2 * a * b / (a + b)
    np.fill_diagonal(distances, 0)
    return distances


def adjacency(boxes: np.ndarray, distances: np.ndarray, settings: PaperSettings) -> np.ndarray:
    """Equation 4, above the diagonal."""
    adjacent = np.triu(np.ones(distances.shape, bool), 1)
    if settings.by_appearance and adjacent.any():
        pairs = distances[adjacent]
        adjacent &= distances < pairs.mean() - settings.deviations * pairs.std()
    for side in boxes[:, [WIDTH, HEIGHT]].T if settings.by_size else ():
        adjacent &= (side[:, None] < settings.size_ratio * side) & (side < settings.size_ratio * side[:, None])
    if settings.by_overlap:
        adjacent[overlaps(boxes)[:2]] = False
    return adjacent


def cluster(boxes: np.ndarray, distances: np.ndarray, settings: PaperSettings) -> np.ndarray:
    """A label for each box, which the members of a cluster share."""
    first, second = np.nonzero(adjacency(boxes, distances, settings))
    return components(len(boxes), (first, second))


def template_of(members: list[int], distances: np.ndarray) -> int:
    return members[int(distances[np.ix_(members, members)].sum(1).argmin())]
