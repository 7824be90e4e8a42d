"""One self-contained HTML page with the viewer and its pictures."""

import base64
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from shelfread.errors import PictureError
from shelfread.export.drawing import as_jpeg
from shelfread.export.frames import by_frame, pictures_at
from shelfread.export.spreadsheet import FORMULA, RESHAPED
from shelfread.options import is_remote
from shelfread.results import Reading
from shelfread.workers import Workers

Page = dict[str, Any]
ALL_PIXELS = 250_000_000  # shared among a report's pictures
PICTURE_PIXELS = 1_000_000, 9_000_000  # the least and the most for one


def page_of(reading: Reading, name: str, pixels: np.ndarray | None, among: int = 1) -> Page:
    """What the viewer shows of one picture. The picture is encoded anew, so none of its metadata goes with it."""
    picture = None
    if pixels is not None:
        scale = min(
            (np.clip(ALL_PIXELS / among, *PICTURE_PIXELS) / pixels[..., 0].size) ** 0.5, 16000 / max(pixels.shape), 1
        )
        size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)
        picture = "data:image/jpeg;base64," + base64.b64encode(as_jpeg(small, 80 if among < 30 else 65)).decode()
    shown = json.loads(reading.to_json())
    del shown["doubtful"], shown["source"]
    for word in shown["words"]:
        del word["alternatives"], word["seen"]
    return {"name": name, "picture": picture, "reading": shown}


def pages_of(readings: Sequence[Reading], workers: Workers, folder: Path) -> Iterator[Page]:
    """Pictures are named from `folder`, so that labels which are saved beside the report find them."""
    frames = [by_frame(reading) for reading in readings]
    among = sum(map(len, frames))

    def pages(index: int) -> list[Page]:
        reading, own = readings[index], frames[index]
        name = reading.source or "picture"
        with suppress(ValueError):  # another drive
            name = name if is_remote(name) else Path(os.path.relpath(name, folder)).as_posix()
        names, made = {time: name if time is None else f"{name} at {time:.2f} s" for time in own}, {}
        with suppress(PictureError):  # the page then says that its picture is missing
            for time, pixels in pictures_at(reading, own):
                made[time] = page_of(own[time], names[time], pixels, among)
        return [made.get(time) or page_of(own[time], names[time], None) for time in own]

    return (page for own in workers.stream(pages, range(len(readings))) for page in own)


def as_html(pages: Iterable[Page], upload: bool = False) -> Iterator[str]:
    """In pieces. With `upload`, the page asks a server for its pictures."""
    folder = files("shelfread.export") / "viewer"
    script = "\n".join(
        (folder / name).read_text("utf-8")
        for name in ("stage.js", "tables.js", "saving.js", "viewer.js", *["upload.js"] * upload)
    )
    style = (folder / "viewer.css").read_text("utf-8")
    template = jinja2.Environment(autoescape=True).from_string((folder / "viewer.html").read_text("utf-8"))
    patterns = {"formula": FORMULA.pattern, "reshaped": RESHAPED.pattern}
    return template.generate(pages=pages, upload=upload, script=script, style=style, digest=digest, patterns=patterns)


def digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
