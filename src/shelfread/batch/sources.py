"""The files that the command's arguments stand for."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from shelfread.errors import ShelfreadError
from shelfread.options import PICTURE_SUFFIXES, VIDEO_SUFFIXES, file_name, is_remote


def expanded(arguments: Iterable[str]) -> list[str]:
    """Files, folders, patterns and `-` for a list on stdin. Folders are searched in depth and in name order."""
    sources: list[str] = []
    for argument in arguments:
        if argument == "-":
            lines = re.split("[\0\r\n]", os.fsdecode(sys.stdin.buffer.read()).lstrip("\ufeff"))  # NUL: find -print0
            sources += [line for line in lines if line.strip()]
        elif is_remote(argument):
            from shelfread.media.remote import listed

            sources += [name for name in listed(argument) if name == argument or is_media(name)]
        elif os.path.isdir(argument):  # noqa: PTH112 - unlike Path's, it does not raise
            sources += in_folder(argument)
        elif not os.path.lexists(argument) and (matches := sorted(glob.glob(argument, recursive=True))):  # noqa: PTH207
            sources += [match for match in matches if not Path(match).is_dir()]
        else:
            sources.append(argument)
    if not sources:
        raise ShelfreadError(f"no pictures or videos in {', '.join(arguments)}")
    return sources


def is_media(name: str) -> bool:
    """Hidden files and our own drawings are not."""
    name = file_name(name).lower()
    return name.endswith(PICTURE_SUFFIXES + VIDEO_SUFFIXES) and not name.startswith(".") and ".shelfread." not in name


def in_folder(folder: str) -> Iterator[str]:
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (str(Path(parent, name)) for name in sorted(names) if is_media(name))
    yield from (error.filename for error in unlisted)  # reading them reports the cause
