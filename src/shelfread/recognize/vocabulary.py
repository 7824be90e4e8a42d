"""The lexicon prior: listed and matching texts compete with each guess by their likelihood."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shelfread.geometry import HEIGHT, WIDTH, best_rows, equal_pairs, part_of
from shelfread.recognize.alphabet import identity, plain
from shelfread.recognize.guesses import Guess, really_differs, rival_chances
from shelfread.recognize.lexicon import Entries, Lexicon
from shelfread.recognize.pattern import Pattern
from shelfread.recognize.sightings import Recognizer

# A listed text gains the log of its share of the list, less the log chance of the same letters in any other text.
NATS_PER_CHARACTER = 2.0
MOST_GAIN = 7.0  # since an unlisted word is often one letter from a listed one
PATTERN_GAIN = 4.0
TEMPERATURE = 1.5  # the recognizer is too sure that other texts are wrong
SHORTLIST, CROP_SHORTLIST = 8, 300
SETTLED = -0.05  # a reading that fits this well is not compared with other entries


class Rival(NamedTuple):
    owner: int
    text: str
    fit: float
    own_fit: float  # of the guess's text, measured in the same way
    gain: float


class Vocabulary:
    """What one call says of the words to expect."""

    def __init__(self, lexicon: Lexicon | None, pattern: Pattern | str | None, strict: bool) -> None:
        if lexicon is not None and not isinstance(lexicon, Lexicon):
            raise TypeError("lexicon must be a Lexicon: Lexicon(words) or Lexicon.load(path)")
        if strict and lexicon is None and pattern is None:
            raise ValueError("strict needs a lexicon or a pattern")
        self.lexicon, self.strict = lexicon, strict
        self.pattern = Pattern(pattern) if isinstance(pattern, str) else pattern

    def applied(self, guesses: list[Guess], recognizer: Recognizer) -> list[Guess]:
        if self.lexicon is None and self.pattern is None:
            return guesses
        rivals = self._matching(guesses, recognizer)
        if self.lexicon is not None:
            lengths = np.array([len(guess.key) for guess in guesses], int)
            reach = np.clip((lengths + 1) // 3, 1, 3) * np.array(
                [g.sighting.fit < SETTLED or self.strict for g in guesses], int
            )
            found = listed(self.lexicon.words, guesses, reach, SHORTLIST, self.strict, recognizer)
            rivals += found if self.lexicon.respell else [as_printed(guesses[rival.owner], rival) for rival in found]
        if not self.strict:
            rivals = [rival for rival in rivals if may_replace(guesses[rival.owner], rival)]
        return [word for guess in contest(guesses, rivals, self.strict) for word in split(guess)]

    def applied_to_crop(self, guess: Guess, recognizer: Recognizer) -> list[Guess]:
        rivals = self._matching([guess], recognizer)
        if self.lexicon is not None:
            rivals += listed(self.lexicon.entries, [guess], np.array([255]), CROP_SHORTLIST, self.strict, recognizer)
        if self.strict or (self.lexicon is None and self.pattern is not None):
            return contest([guess], rivals, True) if self.strict or guess.text else []
        return contest([guess], [rival for rival in rivals if may_replace(guess, rival)], False) if guess.text else []

    def _matching(self, guesses: Sequence[Guess], recognizer: Recognizer) -> list[Rival]:
        if (pattern := self.pattern) is None:
            return []
        texts = [
            g.text if pattern.matches(g.text) else pattern.decode(g.sighting.posterior, recognizer.alphabet)
            for g in guesses
        ]
        found = {owner: text for owner, text in enumerate(texts) if text}
        sightings = [guesses[owner].sighting for owner in found]
        fits = recognizer.exact_fits(sightings * 2, [*found.values(), *(guesses[owner].text for owner in found)])
        pairs = zip(found.items(), fits.reshape(2, -1).T.tolist(), strict=True)
        return [Rival(owner, text, fit, own_fit, PATTERN_GAIN) for (owner, text), (fit, own_fit) in pairs]


def listed(
    entries: Entries, guesses: Sequence[Guess], reach: np.ndarray, count: int, strict: bool, recognizer: Recognizer
) -> list[Rival]:
    """The entries that each guess is, or is within its reach of."""
    keys, sightings = [guess.key for guess in guesses], [guess.sighting for guess in guesses]
    asking = np.flatnonzero(reach)
    readings, first, reading_of = np.unique([keys[index] for index in asking], return_index=True, return_inverse=True)
    reading, entry = entries.near(readings.tolist(), reach[asking[first]], count, recognizer.workers)
    owner, row = equal_pairs(reading_of, reading)
    pairs = set(zip(asking[owner].tolist(), entry[row].tolist(), strict=True))
    pairs |= {(index, entries.place[key]) for index, key in enumerate(keys) if key in entries.place}
    known = set(recognizer.alphabet.plain.characters)
    owners, places = np.array(sorted(p for p in pairs if known.issuperset(entries.keys[p[1]])), int).reshape(-1, 2).T
    fits = recognizer.fits(sightings, entries.keys, (owners, places))
    own_fits = recognizer.fits(sightings, keys)[owners]
    # The limits hold for a guess's best entry at the usual weight: between entries, length and weight count in full.
    usual = np.median(entries.log_shares[:: len(entries.keys) // 99 + 1])
    by_length = NATS_PER_CHARACTER * entries.lengths[places] + usual
    gains = by_length + (entries.log_shares[places] - usual) / TEMPERATURE
    best = best_rows(owners, fits / TEMPERATURE + gains)
    excess = by_length[best] - by_length[best].clip(MOST_GAIN if strict else 0.5, MOST_GAIN)
    gains -= np.bincount(owners[best], excess, len(guesses))[owners]

    rivals = []
    for row in best_rows(owners, fits / TEMPERATURE + gains, 4).tolist():
        spellings, guess = entries.spellings[entries.keys[places[row]]], guesses[owners[row]]
        text = max(spellings, key=lambda spelling: (identity(spelling) == identity(guess.text), spelling == guess.text))
        rivals.append(Rival(int(owners[row]), text, float(fits[row]), float(own_fits[row]), float(gains[row])))
    return rivals


def as_printed(guess: Guess, rival: Rival) -> Rival:
    case = str.upper if guess.text.isupper() else str.capitalize if guess.text[:1].isupper() else str
    return rival._replace(text=guess.text if plain(rival.text) == guess.key else case(rival.text))


def may_replace(guess: Guess, rival: Rival) -> bool:
    key = plain(rival.text)
    if key == guess.key:
        return identity(rival.text) == identity(guess.text) or rival.fit < rival.own_fit  # 249 in a list is not 2.49
    return not really_differs(guess.sighting, key, rival.fit - rival.own_fit + guess.sighting.fit)


def contest(guesses: Sequence[Guess], rivals: list[Rival], strict: bool) -> list[Guess]:
    """Bayes' rule: each rival's chance grows by its gain, and then all of a guess's chances add up to one again."""
    if not rivals:
        return [] if strict else list(guesses)
    owners, _, fits, own_fits, gains = map(np.array, zip(*rivals, strict=True))
    confidence = np.array([guess.confidence for guess in guesses])
    same = np.array([identity(rival.text) == identity(guesses[rival.owner].text) for rival in rivals])
    before = np.where(same, confidence[owners], rival_chances(confidence[owners], own_fits, fits, TEMPERATURE))
    after = before * np.exp(gains)
    total = np.maximum(1 - np.bincount(owners, before, len(guesses)), 1e-3) + np.bincount(owners, after, len(guesses))
    left = (confidence / total.clip(1)).tolist()
    chosen = {} if strict else {i: Guess(g.sighting, g.text, left[i]) for i, g in enumerate(guesses)}
    for row in best_rows(owners, after).tolist():
        owner = int(owners[row])
        chance = float(after[row] / total[owner])
        if strict and not may_replace(guesses[owner], rivals[row]):  # it clearly says something else
            chance = min(chance, float(before[row]))
        if strict or same[row] or chance > chosen[owner].confidence:
            chosen[owner] = Guess(guesses[owner].sighting, rivals[row].text, chance)
    return list(chosen.values())


def split(guess: Guess) -> list[Guess]:
    """A phrase that was read as one word becomes its words, each with its share of the box."""
    if " " not in guess.text:
        return [guess]
    whole, words, start = guess.sighting, [], 0
    for text in guess.text.split():
        left, right = start / len(guess.text), (start + len(text)) / len(guess.text)
        box = part_of(whole.box, (left - 0.5) * whole.box[WIDTH], (right - 0.5) * whole.box[WIDTH], whole.box[HEIGHT])
        steps = slice(int(left * len(whole.posterior)), int(right * len(whole.posterior)) + 1)
        part = dataclasses.replace(
            whole, box=box, text=text, key=plain(text), posterior=whole.posterior[steps], folded=whole.folded[steps]
        )
        words.append(Guess(part, text, guess.confidence))
        start += len(text) + 1
    return words
