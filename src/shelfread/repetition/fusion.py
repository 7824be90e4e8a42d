"""Reads copies jointly: a sighting may take a text that others show, as far as its own posterior allows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from shelfread.geometry import HEIGHT, Pairs, best_rows, distances, equal_pairs
from shelfread.recognize.calibration import Calibration, Evidence
from shelfread.recognize.guesses import Guess, boxes_of, really_differs, text_evidence
from shelfread.recognize.sightings import Recognizer
from shelfread.repetition.likeness import neighbourhoods

LEAST_VOICE = 0.05  # the summed confidence from which a reading is offered to others
LEAST_SIMILARITY = 0.4  # of two texts, by edit distance
OFFERS = 3  # to each sighting, besides the word that is expected there
WITNESSES = 24  # of each text; more add nothing
SPELLINGS = 3  # of one key
OVERRULES = 0.3  # above the cut, for a borrowed text to replace one that stood on its own
STEADFAST = 0.85  # a guess this sure on its own keeps its text
HOPELESS = 16.0  # nats behind the sighting's own reading; twice that for an expected word


@dataclass(frozen=True)
class Offers:
    """The texts that each guess could take, its own first."""

    owners: np.ndarray
    keys: list[str]
    evidence: Evidence


def fuse(guesses: Sequence[Guess], recognizer: Recognizer, calibration: Calibration) -> list[Guess]:
    return [guess for part in parts(guesses) for guess in fuse_nearby(part, recognizer, calibration)]


def parts(guesses: Sequence[Guess]) -> list[list[Guess]]:
    return [[guesses[index] for index in part] for part in neighbourhoods(boxes_of(guesses)[:, :2])]


def fuse_nearby(guesses: Sequence[Guess], recognizer: Recognizer, calibration: Calibration) -> list[Guess]:
    offered = offers(guesses, recognizer)
    chances = calibration.joint.chances(offered.evidence)
    chances /= np.maximum(np.bincount(offered.owners, chances), 1)[offered.owners]  # at most one text is right
    keys, confidences = [], []
    for own, (guess, row) in enumerate(zip(guesses, best_rows(offered.owners, chances).tolist(), strict=True)):
        chance = float(chances[row])
        if (
            guess.confidence >= calibration.alone.cut
            and guess.sighting.core
            and chance < (OVERRULES if row != own else 0) + calibration.joint.cut
        ):
            # A word that stands on its own is not lost for want of copies, nor to a doubtful rival.
            row, chance = own, max(float(chances[own]), calibration.joint.cut)
        keys.append(offered.keys[row])
        confidences.append(min(chance, guess.confidence) if is_pattern(offered.keys[row]) else chance)
    texts = spelled(guesses, keys, recognizer)
    return [
        Guess(guess.sighting, text, chance) for guess, text, chance in zip(guesses, texts, confidences, strict=True)
    ]


def is_pattern(key: str) -> bool:
    """A row of ornaments reads as XXX or XKXKX, and its repeating says nothing."""
    return key.isalpha() and len(key) > 2 * len(set(key))


def spelled(guesses: Sequence[Guess], keys: list[str], recognizer: Recognizer) -> list[str]:
    """Case, accents and punctuation for each key: the copies' spellings compete under the guess's own posterior."""
    votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for guess in guesses:
        votes[guess.key or guess.text][guess.text] += guess.confidence
    commonest = {key: sorted(counts, key=counts.__getitem__)[-SPELLINGS:] for key, counts in votes.items()}
    texts, rows = [], []
    for index, (guess, key) in enumerate(zip(guesses, keys, strict=True)):
        own = [guess.text] if key == (guess.key or guess.text) else []
        # 2.49, 24.9 and 249 share a key, and are different numbers.
        options = own if own and not key.isalpha() else list(dict.fromkeys(own + commonest[key]))
        texts.append(options[0])
        rows += [(index, text, votes[key][text]) for text in options if len(options) > 1]
    if rows:
        owners, spellings, counts = zip(*rows, strict=True)
        fits = recognizer.exact_fits([guesses[index].sighting for index in owners], spellings)
        for row in best_rows(np.array(owners), fits + np.log(np.add(counts, 0.2))):
            texts[owners[row]] = spellings[row]
    return texts


def offers(guesses: Sequence[Guess], recognizer: Recognizer) -> Offers:
    """One row for each guess and text, with what the other sightings say of that text."""
    sightings, confidence = [guess.sighting for guess in guesses], np.array([guess.confidence for guess in guesses])
    distinct, own_key = np.unique([s.key or s.text for s in sightings], return_inverse=True)
    keys: list[str] = distinct.tolist()
    index_of = {key: index for index, key in enumerate(keys)}
    expected = np.array([index_of.get(s.expected or "", -1) for s in sightings])
    own_fit = np.array([s.fit for s in sightings])

    borrower, borrowed = candidates(keys, own_key, confidence, expected)
    fit = recognizer.fits(sightings, [key if key.isalnum() else "" for key in keys], (borrower, borrowed))
    allowed = fit > own_fit[borrower] - HOPELESS * (1 + (borrowed == expected[borrower]))
    allowed &= confidence[borrower] < STEADFAST
    allowed &= ~np.array(
        [really_differs(sightings[i], keys[k], f) for i, k, f in zip(borrower, borrowed, fit.tolist(), strict=True)],
        bool,
    )
    owner = np.concatenate([np.arange(len(guesses)), borrower[allowed]])
    key, fit = np.concatenate([own_key, borrowed[allowed]]), np.concatenate([own_fit, fit[allowed]])
    own, is_expected = np.arange(len(owner)) < len(guesses), key == expected[owner]

    alone = np.log(confidence / (1 - confidence))[owner]
    text = {name: values[key] for name, values in text_evidence(np.zeros(len(keys)), keys).items()}
    resemblance = np.array([s.resemblance for s in sightings])[owner]
    evidence = witnessed(guesses, owner, key, fit, text["brevity"]) | {
        "own": own * 1.0,
        "own chance": own * alone,
        "borrowed fit": ~own * fit * np.sqrt(text["brevity"]),
        "brevity": text["brevity"],
        "digits": text["digits"],
        "core": np.array([s.core for s in sightings])[owner],
        "resemblance": is_expected * resemblance,
    }
    return Offers(owner, [keys[index] for index in key.tolist()], evidence)


def candidates(keys: list[str], own_key: np.ndarray, confidence: np.ndarray, expected: np.ndarray) -> Pairs:
    """Pairs of a sighting and another's key: the well-attested ones nearest to its own, and the expected one."""
    voices = np.bincount(own_key, confidence)
    offered = np.flatnonzero((voices > LEAST_VOICE) & np.array([len(key) > 1 and key.isalnum() for key in keys]))
    similarity = cdist(keys, [keys[k] for k in offered], scorer=Levenshtein.normalized_similarity)
    reader, column = np.nonzero((similarity >= LEAST_SIMILARITY) & (similarity < 1))
    nearest = best_rows(reader, similarity[reader, column] + 0.1 * np.log(voices[offered[column]]), OFFERS)
    borrower, row = equal_pairs(own_key, reader[nearest])
    borrowed = offered[column[nearest[row]]]
    unexpected, expecting = borrowed != expected[borrower], np.flatnonzero((expected >= 0) & (expected != own_key))
    return np.concatenate([borrower[unexpected], expecting]), np.concatenate(
        [borrowed[unexpected], expected[expecting]]
    )


def witnessed(
    guesses: Sequence[Guess], owner: np.ndarray, key: np.ndarray, fit: np.ndarray, brevity: np.ndarray
) -> Evidence:
    """What sightings elsewhere say of each row's text.

    A witness reads the text directly, or has a posterior under which it is likely.
    """
    boxes, rows = boxes_of(guesses), len(owner)
    own = np.arange(rows) < len(guesses)
    weight = np.where(own, np.array([guess.confidence for guess in guesses])[owner], np.exp(fit / 2) / 2)
    witnesses = best_rows(key, weight, WITNESSES)
    row, entry = equal_pairs(key, key[witnesses])
    witness = witnesses[entry]
    i, j = owner[row], owner[witness]
    elsewhere = distances(boxes[i], boxes[j]) > 0.5 * np.maximum(boxes[i, HEIGHT], boxes[j, HEIGHT])
    direct = own[witness] * elsewhere

    def most(values: np.ndarray, places: np.ndarray = row) -> np.ndarray:
        peaks = np.full(rows, values.min())
        np.maximum.at(peaks, places, values)
        return peaks

    def behind_best(merits: np.ndarray) -> np.ndarray:
        return np.maximum(merits - most(merits, owner)[owner], -5)

    support = np.log(np.bincount(row, weight[witness] * elsewhere, rows) + 0.03)
    direct_support = np.log(np.bincount(row, weight[witness] * direct, rows) + 0.03)
    # The likelihoods of all who could be copies add up; one who clearly is none adds nothing.
    summed = np.bincount(key, np.logaddexp(fit + 8, 0))[key]
    clearest = most(np.exp(fit[witness]) * direct)
    return {
        "direct support": direct_support,
        "brief support": direct_support * brevity,
        "borrowed support": direct_support * ~own,
        "witness's doubt": np.log(1.003 - clearest),
        "lead in support": behind_best(support * np.minimum(1 / brevity, 6) / 2 + fit / 2),
        "lead in likelihood": behind_best((summed + fit) / 5),
    }
