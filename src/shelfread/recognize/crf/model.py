"""Character windows become the nodes of a CRF, and its least energy spells the word."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from shelfread.geometry import survivors
from shelfread.recognize.crf import hog, trws
from shelfread.recognize.crf.classifier import CHARACTERS, Classifier
from shelfread.recognize.crf.priors import CASELESS, caseless, prior_at

NULL = len(CHARACTERS)
UNSHOWN = 0.25  # a character less likely than this in every window counts against a word
ASPECTS = (0.22, 0.3, 0.4, 0.52, 0.66, 0.84, 1.1)
BANDS = ((0.0, 1.0), (0.11, 0.78), (0.2, 0.6))  # the top and the height of a row of windows, as shares of the word's


@dataclass(frozen=True)
class Settings:
    least_goodness: float = 0.1
    aspect_slack: float = 1.3  # widens the Gaussian of each character's aspect ratio
    suppression: float = 0.3  # overlap, over the union, of two windows of one class
    full_overlap: float = 0.45  # this share of the narrower window counts as an overlap of 100
    neighbour_gap: float = 0.15  # in heights of the word
    lexicon_weight: float = 4.0  # lambda l
    overlap_weight: float = 2.0  # lambda o
    null_weight: float = 0.25  # the null cost is this share of the best goodness, plus the rest of 1
    parts: int = 4  # of a word, in the node-specific prior
    rounds: int = 4


@dataclass(frozen=True)
class Windows:
    """Left to right, with their ends as shares of the word's height."""

    left: np.ndarray
    right: np.ndarray
    probabilities: np.ndarray
    goodness: np.ndarray


def sliding_windows(width: int) -> np.ndarray:
    rows = []
    for (top, height), aspect in itertools.product(np.multiply(BANDS, hog.WORKING_HEIGHT), ASPECTS):
        size = aspect * height
        lefts = np.arange(-0.1 * size, max(width - 0.85 * size, 0), max(size / 6, 2))
        rows.append(np.column_stack(np.broadcast_arrays(lefts, top, size, height)))
    return np.vstack(rows)


def classified(pixels: np.ndarray, classifier: Classifier) -> tuple[np.ndarray, np.ndarray]:
    """Every window of a word, and the probability of each character in it."""
    grey = hog.working_copy(pixels)
    windows = sliding_windows(grey.shape[1])
    return windows, classifier.probabilities(hog.describe(grey, windows))


def pruned(windows: np.ndarray, probabilities: np.ndarray, classifier: Classifier, settings: Settings) -> Windows:
    mean, deviation = classifier.aspects
    misfit = ((windows[:, 2] / windows[:, 3])[:, None] - mean) / (settings.aspect_slack * deviation)
    goodness = probabilities * np.exp(-np.square(misfit) / 2)
    good = np.flatnonzero(goodness.max(1) > settings.least_goodness)
    best, label = goodness[good].max(1), goodness[good].argmax(1)
    left, right = windows[good, 0] / hog.WORKING_HEIGHT, (windows[good, 0] + windows[good, 2]) / hog.WORKING_HEIGHT
    shared = np.minimum(right[:, None], right) - np.maximum(left[:, None], left)
    union = np.maximum(right[:, None], right) - np.minimum(left[:, None], left)
    i, j = np.nonzero(np.triu((shared > settings.suppression * union) & (label[:, None] == label), 1))
    kept = survivors(best, (i, j))
    kept = kept[np.argsort((left + right)[kept], kind="stable")]
    return Windows(left[kept], right[kept], probabilities[good[kept]], best[kept])


def graph(windows: Windows, priors: np.ndarray | None, settings: Settings) -> tuple[np.ndarray, list[trws.Edge]]:
    unary = np.column_stack(
        [1 - windows.probabilities, settings.null_weight * windows.goodness + 1 - settings.null_weight]
    )
    left, right, edges = windows.left.tolist(), windows.right.tolist(), []
    start, stop = min(left, default=0), max(right, default=1)
    for a, b in itertools.combinations(range(len(left)), 2):
        shared = min(right[a], right[b]) - max(left[a], left[b])
        if shared < -settings.neighbour_gap:
            continue
        narrower = min(right[a] - left[a], right[b] - left[b])
        overlap = 100 * min(max(shared, 0) / narrower / settings.full_overlap, 1)
        cost = np.zeros((NULL + 1, NULL + 1))
        if priors is not None and overlap < 100:
            cost[:] = settings.lexicon_weight  # no lexicon has a pair with a null in it
            position = ((right[a] + left[b]) / 2 - start) / (stop - start)
            cost[:NULL, :NULL] = settings.lexicon_weight * (1 - prior_at(priors, position))
        cost[:NULL, :NULL] += settings.overlap_weight * math.exp(-(100 - overlap))
        edges.append((a, b, cost))
    return unary, edges


def spell(windows: Windows, priors: np.ndarray | None, settings: Settings) -> str:
    labels = trws.minimise(*graph(windows, priors, settings), settings.rounds).labels
    return "".join(CHARACTERS[label] for label in labels if label != NULL)


def nearest_word(text: str, keys: Sequence[str], windows: Windows) -> str:
    """By edit distance; of equals, the one whose characters the windows show best."""
    edits = cdist([text.lower()], keys, scorer=Levenshtein.distance)[0]
    shown = dict(zip(CASELESS, caseless(windows.probabilities.max(0, initial=0)).tolist(), strict=True))
    equals = [keys[index] for index in np.flatnonzero(edits == edits.min()).tolist()]
    return max(equals, key=lambda key: sum(shown.get(character, 0) - UNSHOWN for character in key))
