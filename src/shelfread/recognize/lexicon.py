"""A list of known words and phrases, and the search for those near a reading."""

import functools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from shelfread.errors import ShelfreadError
from shelfread.geometry import Pairs, best_rows
from shelfread.recognize.alphabet import plain
from shelfread.tables import Table, number_in, read_table
from shelfread.workers import Workers

HEADERS = {
    "entry": ("word", "words", "entry", "entries", "phrase", "term", "text", "productname", "name", "product", "item"),
    "weight": ("weight", "count", "frequency", "freq", "probability", "score"),
}
LONGEST = 200  # characters; no box holds more
COMPARED_AT_ONCE = 20_000


class Entries:
    """Distinct plain forms, shortest first, with their spellings and their log shares of all the weight."""

    def __init__(self, weighted: Iterable[tuple[str, float]]) -> None:
        weights: dict[str, float] = {}
        self.spellings: dict[str, tuple[str, ...]] = {}
        for text, weight in weighted:
            key = plain.__wrapped__(text)
            if weight and 0 < len(key) <= LONGEST:
                weights[key] = max(weights.get(key, 0), weight)
                if text not in (known := self.spellings.get(key, ())) and len(known) < 8:
                    self.spellings[key] = (*known, text)
        self.keys = sorted(weights, key=len)
        self.place = {key: place for place, key in enumerate(self.keys)}
        self.lengths = np.fromiter(map(len, self.keys), int, len(self.keys))
        logs = np.log(np.fromiter(map(weights.__getitem__, self.keys), float, len(self.keys)))
        self.log_shares = logs - np.logaddexp.reduce(logs)

    def near(self, readings: Sequence[str], reach: np.ndarray, count: int, workers: Workers) -> Pairs:
        """For each reading, up to `count` of the nearest entries within its reach in edits."""
        lengths = np.array([len(reading) for reading in readings], int)
        edges = np.union1d(np.flatnonzero(np.diff(self.lengths)) + 1, np.arange(0, len(self.keys), COMPARED_AT_ONCE))

        def search(span: tuple[int, int]) -> np.ndarray:
            start, stop = span
            asking = np.flatnonzero(np.abs(lengths - self.lengths[start]) <= np.maximum(reach - 1, 1))
            if not len(asking):
                return np.zeros((3, 0), int)
            asked = [readings[i] for i in asking.tolist()]
            edits = cdist(asked, self.keys[start:stop], scorer=Levenshtein.distance, dtype=np.uint8)
            i, j = np.divmod(np.flatnonzero(edits <= reach[asking, None].astype(np.uint8)), stop - start)
            return np.stack([asking[i], j + start, edits[i, j]])

        spans = list(zip(edges.tolist(), [*edges[1:].tolist(), len(self.keys)], strict=True))
        reading, entry, edits = np.hstack(workers.map(search, spans))
        rows = best_rows(reading, self.log_shares[entry] - 3 * edits, count)
        return reading[rows], entry[rows]


class Lexicon:
    """Words and phrases that the text is likely to be: a list of them, or a mapping from each to its weight.

    Case, accents and punctuation are forgiven, and a word that is found takes the entry's spelling. Without
    `respell`, only a word that is repaired does, in the letter case in which it was read.
    """

    def __init__(self, entries: Iterable[str] | Mapping[str, float], *, respell: bool = True) -> None:
        if isinstance(entries, str | bytes | os.PathLike):
            raise TypeError("Lexicon takes a list of words; Lexicon.load reads a file")
        weights = entries if isinstance(entries, Mapping) else dict.fromkeys(entries, 1.0)
        self.weights = {" ".join(text.split()): float(weight) for text, weight in weights.items()}
        if not all(0 <= weight < math.inf for weight in self.weights.values()):
            raise ShelfreadError("a lexicon's weights must be numbers, none below zero")
        self.respell = respell
        self.entries = Entries(self.weights.items())
        if not self.entries.keys:
            raise ShelfreadError("the lexicon has no words")

    def __len__(self) -> int:
        return len(self.entries.keys)

    @functools.cached_property
    def words(self) -> Entries:
        """The entries and the words of its phrases, since a photo is read word by word."""
        parts = [
            (word.strip(",;:()"), weight)
            for text, weight in self.weights.items()
            if " " in text
            for word in text.split()
        ]
        return Entries([*self.weights.items(), *parts]) if parts else self.entries

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Lexicon:
        """Reads an entry from each line of a text file or each row of a table; a second column may hold weights."""
        weights = listed(read_table(Path(path)))
        try:
            return cls(weights)
        except ShelfreadError as error:
            raise ShelfreadError(f"{path}: {error}") from None


def listed(table: Table) -> dict[str, float]:
    start, columns = table.header(HEADERS, "entry")
    entry_columns, weight_column = [columns["entry"]] if columns else table.text_columns() or [0], columns.get("weight")
    filled = {index for row in table.rows[:1000] for index, cell in enumerate(row) if cell}
    if not columns and len(entry_columns) == 1 and filled == {entry_columns[0], entry_columns[0] + 1}:
        weight_column = entry_columns[0] + 1
    weights: dict[str, float] = {}
    for number, row in enumerate(table.rows[start:], start):
        cell = "" if weight_column is None else row[weight_column]
        try:
            weight = float(number_in(cell)) if cell else 1.0
        except ValueError:
            if not weights and not columns:  # a header in words that are not known here
                continue
            raise table.error(number, f"the weight {cell!r} is not a number") from None
        for column in entry_columns:
            if row[column]:
                weights[row[column]] = max(weights.get(row[column], weight), weight)
    return weights
