"""The next likeliest texts of each word."""

import itertools
from collections.abc import Sequence

import numpy as np

from shelfread.recognize.alphabet import Alphabet
from shelfread.recognize.guesses import Guess, rival_chances
from shelfread.recognize.sightings import Recognizer, Sighting
from shelfread.results import Alternative

CHANGES, KEPT = 4, 3
LEAST_CHANCE = 0.01


def variants(sighting: Sighting, alphabet: Alphabet) -> list[str]:
    """The best path's text, and the texts of the paths that take the runner-up at one of its least sure steps."""
    posterior = sighting.posterior
    path = posterior.argmax(1)
    peaks = posterior[np.arange(len(path)), path]
    texts = [sighting.text]
    for step in np.argsort(peaks)[: min(CHANGES, int((peaks < 1 - 2 * LEAST_CHANCE).sum()))].tolist():
        changed = path.tolist()
        changed[step] = int(np.argpartition(posterior[step], -2)[-2])
        texts.append(alphabet.text([index for index, _ in itertools.groupby(changed) if index]).strip())
    return texts


def alternatives(guesses: Sequence[Guess], recognizer: Recognizer) -> list[tuple[Alternative, ...]]:
    owners, texts = [], []
    for index, guess in enumerate(guesses):
        distinct = {
            text.lower(): text
            for text in reversed([guess.text, *variants(guess.sighting, recognizer.alphabet)])
            if text
        }
        others = [text for lower, text in distinct.items() if lower != guess.text.lower()]
        if others:
            owners += [index] * (1 + len(others))
            texts += [guess.text, *others]
    fits = recognizer.exact_fits([guesses[index].sighting for index in owners], texts)
    own_row = np.searchsorted(owners, owners)
    confidence = np.array([guesses[index].confidence for index in owners])
    chances = np.minimum(rival_chances(confidence, fits[own_row], fits), confidence)
    found: list[list[Alternative]] = [[] for _ in guesses]
    for row in np.argsort(-chances, kind="stable").tolist():
        if row != own_row[row] and chances[row] >= LEAST_CHANCE:
            found[owners[row]].append(Alternative(texts[row], round(float(chances[row]), 3)))
    return [tuple(others[:KEPT]) for others in found]
