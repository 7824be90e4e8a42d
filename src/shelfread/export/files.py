"""Writes files so that a failure leaves neither half a file nor a lost one."""

import itertools
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shelfread.errors import ShelfreadError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended well."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with path.open("wb") as file:
                yield file
            return
        target = real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".shelfread-{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ShelfreadError(f"cannot write {path}: {error.strerror}") from error


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    if not path.is_file():
        return
    for other in inputs:
        with suppress(OSError):
            if path.samefile(other):
                raise ShelfreadError(f"{path}: the output would overwrite an input")


def free_names(folder: Path, inputs: Iterable[Path]) -> Callable[[str, str], Path]:
    """Gives a function that names each source's drawing, so that it replaces neither an input nor another drawing."""
    home = real(folder)
    taken = {path.name.casefold() for path in map(real, inputs) if path.parent == home}

    def name(source: str, suffix: str) -> Path:
        stem = Path(source).stem[:100]
        names = (f"{stem}{f'-{count}' * (count > 1)}.shelfread{suffix}" for count in itertools.count(1))
        taken.add((free := next(name for name in names if name.casefold() not in taken)).casefold())
        return folder / free

    return name
