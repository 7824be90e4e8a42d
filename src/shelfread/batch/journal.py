"""Keeps a run's results as they come, so that it can go on after a kill."""

import glob
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shelfread.errors import ShelfreadError
from shelfread.results import Failure, Reading, load

SUFFIX = ".partial.jsonl"
INTERRUPTED = "interrupted"


class Journal:
    """A file of results beside the output. Its name holds a digest of the options, so no other run continues it."""

    def __init__(self, output: Path, options: object) -> None:
        self.output = output
        self.path = output.with_name(
            f"{output.name[:150]}.{hashlib.sha256(ascii(options).encode()).hexdigest()[:8]}{SUFFIX}"
        )

    def start(self, sources: Sequence[str] | None) -> int:
        """Given the sources, keeps the results that the journal has of them, and says how many. Else starts afresh."""
        done = length = 0
        if sources is not None and not self.path.exists():
            if others := sorted(self.path.parent.glob(f"{glob.escape(self.output.name[:150])}.????????{SUFFIX}")):
                raise ShelfreadError(f"{others[0]}: that run had other options; give the same, or leave out --resume")
        elif sources is not None:
            with (
                self.path.open("rb") as lines,
                suppress(json.JSONDecodeError, UnicodeDecodeError),
            ):  # a line that the kill tore
                for line in lines:
                    if not line.endswith(b"\n") or (fields := json.loads(line)).get("error") == INTERRUPTED:
                        break
                    if done >= len(sources) or fields.get("source") != sources[done]:
                        raise ShelfreadError(
                            f"{self.path}: that run had other sources; give the same, or leave out --resume"
                        )
                    done, length = done + 1, length + len(line)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.truncate(length)
        except OSError as error:
            raise ShelfreadError(f"cannot write {self.output}: {error.strerror}") from error
        return done

    def add(self, result: Reading | Failure) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(result.to_json().encode() + b"\n")
        except OSError as error:
            raise ShelfreadError(f"cannot write {self.path}: {error.strerror}") from error

    def results(self) -> Iterator[Reading | Failure]:
        return load(self.path)
