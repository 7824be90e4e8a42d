"""The pictures that a reading's boxes belong to: its photo, or the frames of its video."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np

from shelfread.errors import PictureError
from shelfread.media.pictures import load_picture
from shelfread.options import is_video
from shelfread.results import Reading

PARTS = "words", "prices", "products", "barcodes"


def by_frame(reading: Reading) -> dict[float | None, Reading]:
    """For each frame's time, the things whose best view it is. A photo is one frame with no time."""
    frames: dict[float | None, dict[str, list]] = defaultdict(lambda: {part: [] for part in PARTS})
    for part in PARTS:
        for thing in getattr(reading, part):
            if thing.seen:
                frames[thing.seen.best][part].append(thing)
    if not frames:
        return {None: reading}
    return {time: one_frame(reading, frames[time]) for time in sorted(frames, key=lambda time: time or 0)}


def one_frame(whole: Reading, parts: dict[str, list]) -> Reading:
    """Its products keep the tags that are in this frame too."""
    place = {whole.prices.index(price): number for number, price in enumerate(parts["prices"])}
    return dataclasses.replace(
        whole,
        words=tuple(parts["words"]),
        prices=tuple(dataclasses.replace(price, barcode=None) for price in parts["prices"]),
        products=tuple(dataclasses.replace(p, price=place.get(p.price), barcode=None) for p in parts["products"]),
        barcodes=tuple(parts["barcodes"]),
    )


def pictures_at(reading: Reading, times: Collection[float | None]) -> Iterator[tuple[float | None, np.ndarray]]:
    """Raises PictureError if the source is gone, or is no longer the picture that was read."""
    if reading.source is None:
        raise PictureError(None, "this reading names no file")
    if not is_video(reading.source):
        pixels = load_picture(reading.source).pixels
        if pixels.shape[:2] != (reading.height, reading.width):
            raise PictureError(reading.source, "its size has changed since it was read")
        yield None, pixels
        return

    from shelfread.media.video import file_frames

    waiting = sorted(times, key=lambda time: time or 0, reverse=True)
    with suppress(*[PictureError] * bool(reading.error)):
        for pixels, now in file_frames(reading.source):
            while waiting and (waiting[-1] or 0) <= now + 0.001:
                yield waiting.pop(), pixels
            if not waiting:
                return
