"""A text and its confidence for each sighting, and the choice between sightings of the same place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfread.geometry import HEIGHT, WIDTH, Pairs, as_boxes, overlaps, share_of_smaller, survivors
from shelfread.recognize.alphabet import plain
from shelfread.recognize.calibration import Evidence, Logistic
from shelfread.recognize.sightings import Sighting

SAME_PLACE = 0.5  # the share of the smaller box that makes two sightings rivals
SAME_PLACE_AND_TEXT = 0.1
UNREADABLE, CLEAR = np.log(0.2), np.log(0.75)  # likelihoods of a sighting's own reading
UNDETECTED_CORE = 0.7  # stands in for the detector's score where a copy was predicted instead
FAINT, SURE = 0.01, 0.75
DWARFED = 2.5  # a ratio of heights
CLEAR_LEAD = 4.0  # nats


@dataclass(slots=True, eq=False)
class Guess:
    sighting: Sighting
    text: str
    confidence: float

    @property
    def key(self) -> str:
        return plain(self.text)


def boxes_of(guesses: Sequence[Guess]) -> np.ndarray:
    return as_boxes(guess.sighting.box for guess in guesses)


def text_evidence(fits: np.ndarray, keys: Sequence[str]) -> Evidence:
    lengths = np.array([max(len(key), 1) for key in keys], float)
    return {
        "fit": np.maximum(fits, -12),
        "doubt": np.log(1.002 - np.exp(fits)),
        "brevity": 1 / lengths,
        "digits": np.array([sum(map(str.isdigit, key)) for key in keys]) / lengths,
    }


def own_evidence(sightings: Sequence[Sighting]) -> Evidence:
    """What speaks for and against each sighting's own reading."""
    boxes, keys = as_boxes(s.box for s in sightings), [s.key for s in sightings]
    fits = np.array([s.fit for s in sightings], float)
    evidence = text_evidence(fits, keys)
    # The likeliest other sighting of the same place, by how its text relates to this one.
    others = {name: np.zeros(len(keys)) for name in ("confirmed", "part of other", "holds other", "contradicted")}
    first, second = (side.tolist() for side in rivals(boxes, keys))
    for own, other in zip(first + second, second + first, strict=True):
        relations = keys[own] == keys[other], keys[own] in keys[other], keys[other] in keys[own], True
        values = list(others.values())[relations.index(True)]
        values[own] = max(values[own], np.exp(fits[other]))
    core = np.array([s.core or UNDETECTED_CORE for s in sightings], float)
    return (
        evidence
        | others
        | {
            "core": core,
            "brief and weak": evidence["brevity"] * (1 - core),
            "size": np.log(boxes[:, HEIGHT].clip(8, 24)),
            "joined": np.array([s.joined for s in sightings], float),
            "odd shape": np.abs(np.log(boxes[:, WIDTH] / boxes[:, HEIGHT] * evidence["brevity"] / 0.6)),
            "odd case": np.array(
                [s.text[1:] != s.text[1:].lower() and s.text != s.text.upper() for s in sightings], float
            ),
        }
    )


def own_guesses(sightings: Sequence[Sighting], model: Logistic) -> list[Guess]:
    chances = model.chances(own_evidence(sightings)).tolist()
    return [Guess(sighting, sighting.text, chance) for sighting, chance in zip(sightings, chances, strict=True)]


def uncluttered(guesses: list[Guess]) -> list[Guess]:
    """Lone characters are doubted because clutter reads as them. Where every box reads clearly, there is none."""
    if any(guess.sighting.fit < CLEAR for guess in guesses):
        return guesses
    return [Guess(g.sighting, g.text, max(g.confidence, math.exp(g.sighting.fit) * g.sighting.core)) for g in guesses]


def really_differs(sighting: Sighting, other: str, other_fit: float) -> bool:
    """Neighbouring prices, sizes and flavours differ by one character, so no prior may overrule a clear reading."""
    if sighting.fit < UNREADABLE:
        return False
    own_digits, other_digits = ("".join(filter(str.isdigit, key)) for key in (sighting.key, other))
    if own_digits != other_digits and (len(own_digits) == len(other_digits) or (sighting.key + other).isdigit()):
        return True
    return bool(sighting.fit > CLEAR and sighting.fit - other_fit > CLEAR_LEAD)


def rival_chances(confidence: np.ndarray, own_fit: np.ndarray, fit: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """The chances of other texts: they share what a guess's confidence leaves, as they share its posterior."""
    rest = 1 - np.exp(own_fit) + 1e-4
    return np.minimum(1 - confidence, np.sqrt(rest * (1 - confidence))) * np.minimum(np.exp(fit) / rest, 1) ** (
        1 / temperature
    )


def rivals(boxes: np.ndarray, keys: Sequence[str]) -> Pairs:
    i, j, shared = overlaps(boxes)
    least = [SAME_PLACE_AND_TEXT if keys[a] == keys[b] else SAME_PLACE for a, b in zip(i, j, strict=True)]
    same_place = share_of_smaller(shared, boxes[i], boxes[j]) > least
    return i[same_place], j[same_place]


def settled(guesses: Sequence[Guess], cut: float) -> list[Guess]:
    """The guesses that reach the cut, one for each place. A whole word beats a slightly surer piece of it."""
    kept = [guess for guess in guesses if guess.confidence >= cut]
    keys = [guess.key for guess in kept]
    merits = np.array([guess.confidence * max(len(key), 1) ** 0.25 for guess, key in zip(kept, keys, strict=True)])
    boxes, sure = boxes_of(kept), np.array([guess.confidence > SURE for guess in kept], bool)
    i, j = rivals(boxes, keys)
    winner, loser = np.where(merits[i] >= merits[j], (i, j), (j, i))
    # Small print often stands within the box of a large price, and must not displace it.
    fair = ~sure[loser] | (boxes[loser, HEIGHT] < DWARFED * boxes[winner, HEIGHT])
    return [kept[index] for index in survivors(merits, (i[fair], j[fair]))]


def doubtful(guesses: Sequence[Guess], words: Sequence[Guess], cut: float) -> list[Guess]:
    """Guesses below the cut that are worth searching, and that no word has made needless."""
    known = {word.key for word in words}
    return settled([g for g in guesses if g.confidence < cut and len(g.key) > 3 and g.key not in known], FAINT)


def crop_evidence(sightings: Sequence[Sighting]) -> Evidence:
    return text_evidence(np.array([s.fit for s in sightings]), [s.key for s in sightings])


def crop_guess(sighting: Sighting, model: Logistic) -> Guess:
    return Guess(sighting, sighting.text, float(model.chances(crop_evidence([sighting]))[0]))
