"""What the reader gives back, and its JSON form, both ways."""

import json
import math
import os
import weakref
from collections.abc import Callable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from shelfread.errors import PictureError

VERSION = 1
LONGEST_LINE = 200_000_000  # of a saved result; a full shelf has under a million

Flaw = Literal["dark", "blurred"]
Coordinate = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]
Positive = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
Side = Annotated[int, msgspec.Meta(ge=0, le=10**7)]
Point = tuple[Coordinate, Coordinate]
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
    count: Positive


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
    quantity: Positive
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
    row: Positive
    """1 for the top shelf in the picture."""
    facings: Annotated[tuple[Quad, ...], msgspec.Meta(min_length=1)]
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
    __slots__ = ("_picture", "_search")

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        fields = {"version": VERSION} | msgspec.to_builtins(self)
        if fields["error"] is None:
            del fields["error"]
        return fields

    def to_json(self) -> str:
        """One line of JSON."""
        line = json.dumps(self.to_dict(), ensure_ascii=False)
        return line.encode(errors="backslashreplace").decode()  # a file's name need not be Unicode


@dataclass(frozen=True, slots=True)
class Reading(Result):
    """All that was read in one picture. The words are in reading order."""

    source: str | None
    width: Side
    height: Side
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

        if (search := getattr(self, "_search", None)) is None:
            search = Search(replace(self))  # of a copy, or the two would keep each other alive
            object.__setattr__(self, "_search", search)
        return search.find(item)

    def rows(self, kind: Literal["words", "prices", "products"] = "words") -> list[dict[str, Any]]:
        """Flat rows, as in the CSV: `pandas.DataFrame(reading.rows())`."""
        from shelfread.export.rows import rows_of

        return rows_of(self, kind)

    def shown_on(self, picture: object) -> Reading:
        """Lets a notebook draw on an array or a PIL image, for as long as the caller keeps that."""
        with suppress(TypeError):
            object.__setattr__(self, "_picture", weakref.ref(picture))
        return self

    def _repr_jpeg_(self) -> bytes:
        from shelfread.export.drawing import preview

        return preview(self, getattr(self, "_picture", lambda: None)())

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


def attempt[Given](read: Callable[[Given], Reading], source: Given) -> Reading | Failure:
    try:
        return read(source)
    except PictureError as error:
        return Failure(error.source, error.cause)


def load(path: str | os.PathLike[str]) -> Iterator[Reading | Failure]:
    """The results in a file that `--format json` wrote."""
    where = ""
    try:
        with Path(path).open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(iter(lambda: lines.readline(LONGEST_LINE), ""), 1):
                where = f"line {number} is "
                if len(line) == LONGEST_LINE:
                    raise ValueError(f"it is past the limit of {LONGEST_LINE:,} characters")
                if line.strip():
                    yield from_json(line)
    except OSError as error:
        raise PictureError(os.fspath(path), str(error.strerror)) from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise PictureError(os.fspath(path), f"{where}not a result of shelfread: {error}") from error


def from_json(line: str) -> Reading | Failure:
    fields = json.loads(line)
    if not isinstance(fields, dict) or fields.get("version") != VERSION:
        raise ValueError(f'expected an object with "version": {VERSION}')
    source = fields.get("source")
    if isinstance(source, str):  # msgspec takes only Unicode
        fields["source"] = ""
    if "error" in fields and "words" not in fields:
        return replace(msgspec.convert(fields, Failure), source=source)
    reading = replace(msgspec.convert(fields, Reading), source=source)
    references: list[tuple[int | None, Sized]] = [(w.group, reading.groups) for w in reading.words + reading.doubtful]
    references += [(price.barcode, reading.barcodes) for price in reading.prices]
    for product in reading.products:
        references += [(product.price, reading.prices), (product.barcode, reading.barcodes)]
    if any(place is not None and not 0 <= place < len(among) for place, among in references):
        raise ValueError("it refers to a group, price or barcode that it does not have")
    amounts = [price.amount for price in reading.prices] + [product.listed_price or 0 for product in reading.products]
    if not all(map(math.isfinite, amounts)):
        raise ValueError("one of its amounts is not a number")
    return reading
