"""The likelihood of a text under a posterior: the one operation behind every prior.

A posterior is an array of steps x classes, and class 0 is the blank. A label is a sequence of classes.
"""

from collections.abc import Sequence

import numpy as np

from shelfread.geometry import members

Label = Sequence[int]
FLOOR = 1e-9  # no class is ruled out altogether, so that even hopeless texts can be ranked
IMPOSSIBLE = -700.0
PAIRS_AT_ONCE = 2048


def best_path(posterior: np.ndarray) -> tuple[list[int], list[int]]:
    """The label that the likeliest class of each step spells, and the step at which each of its classes starts."""
    label, steps, last = [], [], 0
    for step, best in enumerate(posterior.argmax(1).tolist()):
        if best and best != last:
            label.append(best)
            steps.append(step)
        last = best
    return label, steps


def log_likelihoods(
    posteriors: Sequence[np.ndarray], labels: Sequence[Label], pairs: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """The log likelihood of labels[j] under posteriors[i], for each (i, j) of `pairs`; by default, side by side."""
    which_posterior, which_label = pairs or (np.arange(len(labels)),) * 2
    scores = np.empty(len(which_label))
    if not len(scores):
        return scores
    steps, lengths = np.array([len(p) for p in posteriors]), np.array([len(label) for label in labels])
    table, first_row, classes = np.concatenate(posteriors), np.cumsum(steps) - steps, np.zeros(lengths.sum() + 1, int)
    classes[:-1] = [index for label in labels for index in label]
    first_class = np.cumsum(lengths) - lengths
    # Longest first, so that the pairs still running at any step are a prefix; like lengths waste less padding.
    order = np.argsort(-steps[which_posterior], kind="stable")
    for alike in members(np.log2(lengths[which_label[order]] + 4).astype(int)):
        for start in range(0, len(alike), PAIRS_AT_ONCE):
            chosen = order[alike[start : start + PAIRS_AT_ONCE]]
            i, j = which_posterior[chosen], which_label[chosen]
            places = np.arange(max(lengths[j].max(), 1))[:, None]
            padded = classes[np.where(places < lengths[j], first_class[j] + places, -1)]
            scores[chosen] = _forward(table, first_row[i], steps[i], padded, lengths[j])
    return scores


def _forward(
    table: np.ndarray, first_row: np.ndarray, steps: np.ndarray, labels: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """The forward algorithm. Arrays are places x pairs: `on` a place's class, or in the `gap` before it."""
    flat, classes = table.reshape(-1), table.shape[1]
    on, gap = np.zeros(labels.shape), np.zeros((len(labels) + 1, len(steps)))
    gap[0] = 1
    may_skip = labels[1:] != labels[:-1]
    for step, running in enumerate(np.searchsorted(-steps, -np.arange(steps[0])).tolist()):
        rows, now_on, now_gap = (first_row[:running] + step) * classes, on[:, :running], gap[:, :running]
        arriving = now_on + now_gap[:-1]
        arriving[1:] += now_on[:-1] * may_skip[:, :running]
        now_gap[1:] += now_on
        now_gap *= flat[rows] + FLOOR
        np.multiply(arriving, flat[rows + labels[:, :running]] + FLOOR, out=now_on)
    pairs = np.arange(len(steps))
    total = gap[lengths, pairs] + on[lengths - 1, pairs] * (lengths > 0)
    return np.log(np.clip(total, np.exp(IMPOSSIBLE), 1))
