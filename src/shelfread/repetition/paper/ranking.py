"""The whole method: from any detector's proposals to boxes ranked by class and then by summed saliency."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shelfread.geometry import distinct, members
from shelfread.repetition.paper.clusters import chi_squared, cluster, histograms, template_of
from shelfread.repetition.paper.features import Features
from shelfread.repetition.paper.matching import new_copies
from shelfread.repetition.paper.settings import PaperSettings
from shelfread.workers import Workers

SINGLETON = -1


@dataclass(frozen=True)
class Ranking:
    """Best first."""

    boxes: np.ndarray
    saliency: np.ndarray
    clusters: np.ndarray  # SINGLETON for a box that does not repeat
    origins: np.ndarray  # the proposal that each box is, or whose match it is


def rank(
    proposals: np.ndarray,
    saliency_of: Callable[[np.ndarray], np.ndarray],
    features: Features,
    settings: PaperSettings,
    workers: Workers,
) -> Ranking:
    saliency = saliency_of(proposals)
    origins = distinct(proposals, saliency, settings.suppression)
    origins = origins[np.argsort(-saliency[origins], kind="stable")]
    boxes, saliency, labels = proposals[origins], saliency[origins], np.full(len(origins), SINGLETON)

    strongest = boxes[: settings.most_clustered]
    distances = chi_squared(histograms(strongest, features, settings))
    clusters = [group for group in members(cluster(strongest, distances, settings)) if len(group) > 1]
    for label, group in enumerate(clusters):
        labels[group] = label

    if settings.matching and clusters:
        templates = [template_of(group, distances) for group in clusters]
        jobs = list(zip(templates, clusters, strict=True))
        found = workers.map(lambda job: new_copies(boxes[job[0]], boxes[job[1]], features, settings), jobs)
        sources, matches = np.repeat(templates, [len(copies) for copies in found]), np.concatenate(found)
        boxes, saliency = np.concatenate([boxes, matches]), np.concatenate([saliency, saliency_of(matches)])
        labels, origins = np.concatenate([labels, labels[sources]]), np.concatenate([origins, origins[sources]])

    order = np.lexsort((-saliency, labels == SINGLETON))
    return Ranking(boxes[order], saliency[order], labels[order], origins[order])
