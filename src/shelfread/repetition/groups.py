"""Gathers the copies of each word, once their texts are settled."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from shelfread.geometry import HEIGHT, components, members
from shelfread.recognize.alphabet import identity
from shelfread.recognize.guesses import Guess, boxes_of
from shelfread.repetition.likeness import Looks

SIZE_RATIO = 1.6  # of the heights of two copies
LEAST_LIKENESS = 0.05
COMPARED = 12  # of the same text, next in size


def copies(guesses: Sequence[Guess]) -> list[list[int]]:
    """The indexes of each set of two or more guesses that say the same, and are alike in size and look."""
    if not guesses:
        return []
    boxes, looks = boxes_of(guesses), Looks([guess.sighting for guess in guesses])
    names = np.unique([identity(guess.text) for guess in guesses], return_inverse=True)[1]
    order = np.lexsort((boxes[:, HEIGHT], names))
    i = np.concatenate([order[:-step] for step in range(1, COMPARED + 1)])
    j = np.concatenate([order[step:] for step in range(1, COMPARED + 1)])
    possible = (names[i] == names[j]) & (boxes[j, HEIGHT] < SIZE_RATIO * boxes[i, HEIGHT])
    i, j = i[possible], j[possible]
    alike = looks.likeness(i, j) > LEAST_LIKENESS
    return [group for group in members(components(len(guesses), (i[alike], j[alike]))) if len(group) > 1]


def clustered(guesses: Sequence[Guess]) -> list[list[int]]:
    """The published prior's clusters. They chain unlike words together, so they are split by their text."""
    found = defaultdict(list)
    for index, guess in enumerate(guesses):
        if guess.sighting.cluster is not None:
            found[guess.sighting.cluster, identity(guess.text)].append(index)
    return [group for group in found.values() if len(group) > 1]


def agreed_text(guesses: Sequence[Guess]) -> str:
    votes: Counter[str] = Counter()
    for guess in guesses:
        votes[guess.text] += round(1000 * guess.confidence)
    return votes.most_common(1)[0][0]
