"""What the reader gives back, and its JSON form, both ways."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal

import msgspec

from shelfread.errors import ShelfreadError

VERSION = 1

Flaw = Literal["dark", "blurred"]
Point = tuple[float, float]
Quad = tuple[Point, Point, Point, Point]
"""Top left, top right, bottom right and bottom left as the word reads, in pixels of the upright picture."""


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Seen:
    """When a word of a video is in view, in seconds."""

    first: float
    last: float
    best: float


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    quad: Quad
    confidence: float
    """The chance that the text is right, apart from case, accents and punctuation."""
    group: int | None = None
    """The word's place in `Reading.groups`, if it has copies."""
    alternatives: tuple[Alternative, ...] = ()
    seen: Seen | None = None


@dataclass(frozen=True, slots=True)
class Update:
    """A word of a video has settled. A later update with the same `id` corrects it."""

    id: int
    time: float
    word: Word


@dataclass(frozen=True, slots=True)
class Group:
    """The copies of one word."""

    text: str
    count: int


@dataclass(frozen=True, slots=True)
class UnitPrice:
    amount: Decimal
    per: str


@dataclass(frozen=True, slots=True)
class Price:
    """One price tag."""

    amount: Decimal
    """The selling price, for `quantity` items."""
    currency: str | None
    quantity: int
    quad: Quad
    """Round the amount's digits."""
    confidence: float
    """The chance that this is a selling price, and that the amount is exact."""
    tag: Quad
    unit_price: UnitPrice | None = None
    former: Decimal | None = None
    label: str | None = None
    """The tag's other text."""
    barcode: int | None = None
    """A place in `Reading.barcodes`."""
    per: str | None = None
    """The measure that `amount` buys, such as "kg", for goods that are not sold by the item."""
    seen: Seen | None = None

    @property
    def spoken(self) -> str:
        """Such as "2.49", "2 for 5" or "1.99 per kg"."""
        return f"{f'{self.quantity} for ' * (self.quantity > 1)}{self.amount}{f' per {self.per}' * bool(self.per)}"


@dataclass(frozen=True, slots=True)
class Product:
    """The facings of one product on one shelf."""

    name: str
    id: str | None
    """The catalogue's, if it matched."""
    confidence: float
    """The chance that the match is right or, with no match, that the name's words are."""
    row: int
    """1 for the top shelf in the picture."""
    facings: tuple[Quad, ...]
    price: int | None = None
    """Its tag's place in `Reading.prices`."""
    barcode: int | None = None
    listed_price: Decimal | None = None
    """The catalogue's."""
    seen: Seen | None = None


@dataclass(frozen=True, slots=True)
class Barcode:
    text: str
    format: str
    quad: Quad
    seen: Seen | None = None


@dataclass(frozen=True, slots=True)
class Place:
    """Where an item was found."""

    text: str
    """As it was read there."""
    score: float
    """From 0 to 1: how well that agrees with the item."""
    quads: tuple[Quad, ...]
    description: str
    """In words that can be spoken."""
    product: Product | None = None
    price: Price | None = None
    seen: Seen | None = None


class Result:
    __slots__ = ()

    def to_json(self) -> str:
        """One line of JSON."""
        fields = {"version": VERSION} | msgspec.to_builtins(self)
        if fields["error"] is None:
            del fields["error"]
        line = json.dumps(fields, ensure_ascii=False)
        return line.encode(errors="backslashreplace").decode()  # a file's name need not be Unicode


@dataclass(frozen=True, slots=True)
class Reading(Result):
    """All that was read in one picture. The words are in reading order."""

    source: str | None
    width: int
    height: int
    model: str
    taken: datetime | None = None
    words: tuple[Word, ...] = ()
    groups: tuple[Group, ...] = ()
    prices: tuple[Price, ...] = ()
    products: tuple[Product, ...] = ()
    barcodes: tuple[Barcode, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    """Why the picture should not be trusted."""
    doubtful: tuple[Word, ...] = ()
    """Words that are more likely wrong than right. `find` searches them too."""
    error: str | None = None
    """Why a video was read only in part. The JSON form has this field only if there is one."""

    def find(self, item: str) -> list[Place]:
        """The places of an item of a shopping list, best first."""
        from shelfread.shelf.search import Search

        return Search(self).find(item)

    @property
    def text(self) -> str:
        """The words as lines and blocks, as `shelfread read` prints them."""
        from shelfread.export.text import as_text

        return as_text(self)


@dataclass(frozen=True, slots=True)
class Failure(Result):
    """Stands in a batch for a source that could not be read."""

    source: str | None
    error: str


def load(path: str | os.PathLike[str]) -> Iterator[Reading | Failure]:
    """The results in a file that `--format json` wrote."""
    where = os.fspath(path)
    try:
        with Path(path).open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                where = f"{os.fspath(path)}, line {number}"
                if line.strip():
                    yield from_json(line)
    except OSError as error:
        raise ShelfreadError(f"{where}: {error.strerror}") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ShelfreadError(f"{where}: not a result of shelfread: {error}") from error


def from_json(line: str) -> Reading | Failure:
    fields = json.loads(line)
    if not isinstance(fields, dict) or fields.get("version") != VERSION:
        raise ValueError(f'expected an object with "version": {VERSION}')
    return msgspec.convert(fields, Failure) if "error" in fields and "words" not in fields else msgspec.convert(fields, Reading)
