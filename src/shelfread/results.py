"""What the reader gives back, and its JSON form, both ways."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from shelfread.errors import ShelfreadError

VERSION = 1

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
class Group:
    """The copies of one word."""

    text: str
    count: int


class Result:
    __slots__ = ()

    def to_json(self) -> str:
        """One line of JSON."""
        return json.dumps({"version": VERSION} | msgspec.to_builtins(self), ensure_ascii=False)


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
    return msgspec.convert(fields, Failure) if "error" in fields else msgspec.convert(fields, Reading)
