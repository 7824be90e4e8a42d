"""A catalogue of products, and the match of what a pack and its tag say against it."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from shelfread.errors import ShelfreadError
from shelfread.recognize.lexicon import Lexicon
from shelfread.shelf.listings import Entry, read_entries
from shelfread.shelf.terms import terms_of, unit_of

# Scores are in nats. A term's rarity is the log of the rows for each row that has it.
SHORTLIST = 40
COMMON = 20_000  # rows; a term that more of them have does not bring candidates, if any other does
MISSING = 0.8, 4.0  # for each term of a row that was not read: on a pack that is barely legible, and on a clear one
UNEXPLAINED = 7.0  # for a sure, prominent word of the pack that the catalogue knows and the row lacks
OTHER_SIZE = 12.0
UNLISTED = 0.55  # "no match" scores this share of the log of the rows, plus one
MOST_LEAD = 7.0, 4.0  # over "no match", since the pack may be an unlisted sibling of the row: legibility as above
LEAST_CHANCE = 0.7
TAG_WEIGHT = 0.8
FILLERS = frozenset(
    ("and", "with", "the", "of", "in", "a", "de", "la", "le", "mit", "und", "med", "og", "et", "en", "con")
)


class Listing(NamedTuple):
    name: str
    id: str | None
    price: Decimal | None


class Catalog:
    """Products that may be on the shelf: names, or `Entry(name, id, brand, barcode, size, price)`."""

    def __init__(self, entries: Iterable[Entry | str]) -> None:
        if isinstance(entries, str | bytes | os.PathLike):
            raise TypeError("Catalog takes a list of products; Catalog.load reads a file")
        self.entries = list(dict.fromkeys(Entry(entry) if isinstance(entry, str) else entry for entry in entries))
        self._term_id: dict[str, int] = {}
        ids = [
            [self._term_id.setdefault(term, len(self._term_id)) for term in entry_terms(entry)]
            for entry in self.entries
        ]
        if not self._term_id:
            raise ShelfreadError("the catalogue has no products")
        terms = np.fromiter((term for row in ids for term in row), np.int32)
        self._rows = np.repeat(np.arange(len(ids), dtype=np.int32), [len(row) for row in ids])[
            np.argsort(terms, kind="stable")
        ]
        counts = np.bincount(terms)
        self._starts, self._rarity = np.append(0, np.cumsum(counts)), np.log((len(ids) + 200) / counts)
        self._by_barcode = {entry.barcode.lstrip("0"): entry for entry in self.entries if entry.barcode}

    def __len__(self) -> int:
        return len(self.entries)

    @classmethod
    def load(cls, path: str | os.PathLike[str], columns: Mapping[str, str] | None = None) -> Catalog:
        """Reads CSV, TSV, XLSX or Parquet. `columns` maps a role, such as "name", to a header or a number from 1."""
        entries = read_entries(Path(path), columns or {})
        try:
            return cls(entries)
        except ShelfreadError as error:
            raise ShelfreadError(f"{path}: {error}") from None

    @functools.cached_property
    def lexicon(self) -> Lexicon | None:
        """Its words. They repair readings, and leave the spelling of those that need no repair."""
        counts = np.diff(self._starts).tolist()
        words = {term: count**0.5 for term, count in zip(self._term_id, counts, strict=True) if term.isalpha()}
        return Lexicon(words, respell=False) if words else None

    def match(
        self, words: Sequence[tuple[str, float, float]], label: str, barcode: str | None
    ) -> tuple[Listing | None, float]:
        """`words` are a pack's: text, confidence and relative height, in reading order. `label` is its tag's text."""
        if barcode and (entry := self._by_barcode.get(barcode.lstrip("0"))):
            return listing(entry), 0.99
        seen = dict.fromkeys(terms_of(label), TAG_WEIGHT)
        seen |= dict.fromkeys(filter(unit_of, terms_of(" ".join(text for text, *_ in words))), TAG_WEIGHT)
        prominent = {}
        for text, confidence, height in words:
            for term in terms_of(text):
                seen[term] = max(seen.get(term, 0), confidence)
                if term in self._term_id and term.isalpha() and len(term) > 2 and term not in FILLERS:
                    prominent[term] = confidence * min(2.5 * height, 1) ** 2
        rows = self._candidates(seen)
        if not rows:
            return None, 0.0
        legibility = np.mean([confidence for _, confidence, _ in words] or [0]) ** 6
        missing, lead = (np.interp(legibility, (0, 1), ends) for ends in (MISSING, MOST_LEAD))
        unlisted = UNLISTED * np.log(len(self) + 200) + 1
        gains, costs = np.array([self._compare(self.entries[row], seen, prominent, missing) for row in rows]).T
        scores = np.append(gains - max(gains[(gains - costs).argmax()] - unlisted - lead, 0) - costs, unlisted)
        chances = np.exp(scores - np.logaddexp.reduce(scores))
        best = int(chances[:-1].argmax())
        return listing(self.entries[rows[best]]) if chances[best] >= LEAST_CHANCE else None, min(
            float(chances[best]), 0.99
        )

    def _candidates(self, seen: Mapping[str, float]) -> list[int]:
        known = [self._term_id[term] for term in seen if term in self._term_id]
        postings = {term: self._rows[self._starts[term] : self._starts[term + 1]] for term in known}
        if not postings:
            return []
        rare = [rows for rows in postings.values() if len(rows) <= COMMON] or [min(postings.values(), key=len)]
        rows = np.unique(np.concatenate(rare))
        merits = -0.01 * self._lengths[rows]
        for term, listed in postings.items():
            merits += self._rarity[term] * (listed[np.searchsorted(listed, rows).clip(0, len(listed) - 1)] == rows)
        return rows[np.argsort(-merits, kind="stable")[:SHORTLIST]].tolist()

    @functools.cached_property
    def _lengths(self) -> np.ndarray:
        return np.bincount(self._rows, minlength=len(self))

    def _compare(
        self, entry: Entry, seen: Mapping[str, float], prominent: Mapping[str, float], missing: float
    ) -> tuple[float, float]:
        """What speaks for the entry, and what against it."""
        terms, gain, cost = entry_terms(entry), 0.0, 0.0
        strangers = [term for term in seen if term not in self._term_id and len(term) > 3 and term.isalpha()]
        for term in terms:
            rarity = self._rarity[self._term_id[term]]
            if term in seen:
                gain += min(seen[term] + 0.2, 1) * (rarity + 1.5)
            elif unit := unit_of(term):
                cost += OTHER_SIZE if any(unit_of(other) == unit for other in seen) else 0.3
            elif any(
                term.startswith(other) or (len(term) > 5 and Levenshtein.distance(term, other) == 1)
                for other in strangers
            ):
                gain += 0.5 * rarity  # cut short on the tag, or misread
            else:
                cost += 0.5 if term in FILLERS or len(term) < 2 else missing
        return gain, cost + UNEXPLAINED * sum(weight for term, weight in prominent.items() if term not in terms)


def entry_terms(entry: Entry) -> dict[str, None]:
    return dict.fromkeys(terms_of(f"{entry.brand or ''} {entry.name}; {entry.size or ''}"))


def listing(entry: Entry) -> Listing:
    return Listing(entry.name, entry.id, entry.price)
