"""How likely each pair of neighbouring characters is, according to a lexicon."""

import itertools
from collections.abc import Iterable

import numpy as np

from shelfread.recognize.crf.classifier import CHARACTERS

CASELESS = "".join(dict.fromkeys(CHARACTERS.lower()))
_CASELESS_OF = np.array([CASELESS.index(character.lower()) for character in CHARACTERS])


def caseless(probabilities: np.ndarray) -> np.ndarray:
    return np.bincount(_CASELESS_OF, probabilities)


def pair_priors(words: Iterable[str], parts: int) -> np.ndarray:
    """P(first, second) in each of `parts` stretches of a word, as parts x characters x characters; case is ignored.

    One part gives the bigram prior, and more give the node-specific one.
    """
    rows = [
        (place / (len(word) - 1), (place + 1) / (len(word) - 1), CASELESS.find(first), CASELESS.find(second))
        for word in words
        for place, (first, second) in enumerate(itertools.pairwise(word.lower()))
        if first in CASELESS and second in CASELESS
    ]
    start, stop, first, second = np.array(rows).reshape(-1, 4).T
    counts = np.zeros((parts, len(CASELESS), len(CASELESS)))
    for part, table in enumerate(counts):  # a pair is shared between the parts that it spans
        share = (np.minimum(stop, (part + 1) / parts) - np.maximum(start, part / parts)).clip(0) / (stop - start)
        np.add.at(table, (first.astype(int), second.astype(int)), share)
    counts /= np.maximum(counts.sum((1, 2), keepdims=True), 1e-9)
    return counts[:, _CASELESS_OF[:, None], _CASELESS_OF]


def prior_at(priors: np.ndarray, position: float) -> np.ndarray:
    """The prior at this share of the word's width, blended from the two nearest parts."""
    place = min(max(position * len(priors) - 0.5, 0), len(priors) - 1)
    lower = int(place)
    return priors[lower] + (place - lower) * (priors[min(lower + 1, len(priors) - 1)] - priors[lower])
