"""Writes annotated frames as an MP4."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from shelfread.export.files import replacing

TICKS = 1000  # in a second; frames keep their own times


@contextmanager
def movie(path: Path) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Gives a function that takes each RGB frame and its time. The first frame sets the size."""
    with replacing(path) as file:
        container = av.open(file, "w", "mp4")
        stream, last = container.add_stream("libx264", 30, {"preset": "ultrafast", "crf": "24"}), -1
        codec = stream.codec_context
        codec.time_base = Fraction(1, TICKS)

        def add(pixels: np.ndarray, time: float) -> None:
            nonlocal last
            if last < 0:
                codec.height, codec.width = (max(side // 2 * 2, 2) for side in pixels.shape[:2])
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(codec.width, codec.height, "yuv420p")
            last = frame.pts = max(round(time * TICKS), last + 1)
            frame.time_base = Fraction(1, TICKS)
            container.mux(stream.encode(frame))

        try:
            yield add
            container.mux(stream.encode())
            container.close()
        finally:
            with suppress(av.FFmpegError, OSError):  # after a failed write this fails too, and would hide the cause
                container.close()
