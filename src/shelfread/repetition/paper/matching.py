"""Section 3.2.2: matches a cluster's template against the cells of an overlapping grid."""

from collections.abc import Iterator

import cv2
import numpy as np

from shelfread.geometry import HEIGHT, bounds, corners, from_quads, overlaps
from shelfread.repetition.paper.features import Features
from shelfread.repetition.paper.settings import PaperSettings

MOST_STRETCH = 3.0  # an affine map that does more has collapsed onto a few points
SIMILARITIES_AT_ONCE = 4_000_000


def new_copies(template: np.ndarray, members: np.ndarray, features: Features, settings: PaperSettings) -> np.ndarray:
    """The template's matches that overlap no box of its cluster, nor each other."""
    own, known = features.within(template), members
    own = own[:: len(own) // settings.template_features + 1]
    for cell in promising_cells(template, own, features, settings) if len(own) > settings.inliers else ():
        box = projected(template, own, cell, features, settings)
        if box is not None:
            refined = projected(template, own, features.within(box), features, settings)
            found = (box if refined is None else refined)[None]
            if not len(overlaps(found, known)[0]):
                known = np.concatenate([known, found])
    return known[len(members) :]


def passes_ratio_test(best: np.ndarray, second: np.ndarray, ratio: float) -> np.ndarray:
    """From the dot products of unit vectors, whose squared distance is 2 - 2 x that."""
    return 1 - best < ratio**2 * (1 - second)


def projected(
    template: np.ndarray, own: np.ndarray, region: np.ndarray, features: Features, settings: PaperSettings
) -> np.ndarray | None:
    """The template's box in a region, if enough of its features match there under one affine map."""
    if len(region) <= max(settings.inliers, 2):
        return None
    similarity = features.descriptors[own] @ features.descriptors[region].T
    nearest = np.arange(len(own)), similarity.argmax(1)
    best, similarity[nearest] = similarity[nearest], 0
    matched = passes_ratio_test(best, similarity.max(1), settings.ratio_test)
    targets = region[nearest[1][matched]]
    if len(set(targets.tolist())) <= max(settings.inliers, 2):
        return None
    error = max(settings.reprojection * template[HEIGHT], 3)
    affine, inliers = cv2.estimateAffine2D(
        features.points[own[matched]], features.points[targets], ransacReprojThreshold=error, maxIters=200
    )
    if affine is None or inliers.sum() <= settings.inliers or not np.isfinite(affine).all():
        return None
    stretch = np.linalg.svd(affine[:, :2], compute_uv=False)
    if stretch[0] > MOST_STRETCH or stretch[1] < 1 / MOST_STRETCH or np.linalg.det(affine[:, :2]) < 0:
        return None
    return from_quads(corners(template) @ affine[:, :2].T + affine[:, 2])[0]


def promising_cells(
    template: np.ndarray, own: np.ndarray, features: Features, settings: PaperSettings
) -> Iterator[np.ndarray]:
    """The features of each cell in which enough of the template's pass the ratio test, the most first.

    A cell is two by two steps of the grid, so the two nearest neighbours are found once for each step.
    """
    left, top, right, bottom = bounds(template)
    x, y = (features.points // (np.multiply((right - left, bottom - top), settings.cell_size) / 2)).astype(int).T
    columns = x.max() + 2
    step_of = y * columns + x
    order = np.argsort(step_of, kind="stable")
    steps = (y.max() + 2) * columns + 1
    edges = np.searchsorted(step_of[order], np.arange(steps + 1))
    filled, descriptors = np.flatnonzero(np.diff(edges)), features.descriptors[order]
    passed = np.zeros(steps - columns - 1, int)
    for part in np.array_split(own, min(len(own), len(own) * max(len(order), steps) // SIMILARITIES_AT_ONCE + 1)):
        similarity = features.descriptors[part] @ descriptors.T
        best, second = np.zeros((2, len(part), steps), np.float32)
        best[:, filled] = np.maximum.reduceat(similarity, edges[filled], axis=1)
        similarity[similarity == np.repeat(best, np.diff(edges), axis=1)] = 0
        second[:, filled] = np.maximum.reduceat(similarity, edges[filled], axis=1)
        for shift in (1, columns):
            first, other = best[:, :-shift], best[:, shift:]
            second = np.maximum(np.minimum(first, other), np.maximum(second[:, :-shift], second[:, shift:]))
            best = np.maximum(first, other)
        passed += passes_ratio_test(best, second, settings.ratio_test).sum(0)
    for cell in np.argsort(-passed, kind="stable")[: np.count_nonzero(passed > settings.inliers)]:
        yield np.concatenate([order[edges[row] : edges[row + 2]] for row in (cell, cell + columns)])
