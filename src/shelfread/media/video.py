"""Frames from video files, cameras and streams: upright RGB, each with its time in seconds."""

import io
import os
import queue
import sys
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import av
import cv2
import numpy as np

from shelfread.errors import PictureError
from shelfread.options import is_remote

Frame = tuple[np.ndarray, float]
# Named, because playlists and some other formats open further files and addresses.
FILE_OPTIONS = {"format_whitelist": "mov,matroska,webm,avi,mpegts", "protocol_whitelist": "none"}
MAX_PIXELS = 40_000_000  # of a frame; 8K has 33 million
TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
MISSING_END = 0.6  # seconds short of its stated length at which a file counts as cut off
PATIENCE = 10.0  # seconds without a frame from a camera
CAMERA_FORMAT = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")


def file_frames(path: str | os.PathLike[str]) -> Generator[Frame]:
    """Raises PictureError, after the frames that could be decoded, if the file is damaged or cut off."""
    name, last, gap = os.fspath(path), None, 0.0
    try:
        with opened(name) as file, av.open(file, "r", container_options=FILE_OPTIONS) as container:
            for pixels, moment in decoded(container, name):
                gap, last = max(gap, moment - (last or 0)), moment
                yield pixels, moment
            stream = container.streams.video[0]
            if stream.duration and stream.time_base:
                length = float(stream.duration * stream.time_base)
            else:  # the container's length is the video's only where it has no sound
                length = (container.duration or 0) / av.time_base * (len(container.streams) == 1)
    except (av.FFmpegError, OSError) as error:
        if not isinstance(error, av.FFmpegError) and error.filename:
            raise PictureError(name, str(error.strerror)) from error
        where = (
            "not a video that can be opened (MP4, MOV, WebM, MKV or AVI)"
            if last is None
            else f"damaged after {last:.1f} s"
        )
        raise PictureError(name, f"{where}: {error.strerror}") from error
    if last is None:
        raise PictureError(name, "the video has no frames")
    if last + 2 * gap + MISSING_END < length:
        raise PictureError(name, f"cut off after {last:.1f} s of {length:.1f} s")


def opened(name: str) -> BinaryIO:
    if not is_remote(name):
        return Path(name).open("rb")
    from shelfread.media.remote import download

    return io.BytesIO(download(name))


def decoded(container: av.container.InputContainer, name: str) -> Iterator[Frame]:
    if not container.streams.video:
        raise PictureError(name, "it holds no video")
    stream, start = container.streams.video[0], None
    if stream.codec_context is None:
        raise PictureError(name, "its video codec is not known")
    check_size(stream.codec_context.width * stream.codec_context.height, name)
    stream.codec_context.thread_count = 1
    converter = av.video.reformatter.VideoReformatter()
    for number, frame in enumerate(container.decode(stream)):
        check_size(frame.width * frame.height, name)  # it may change on the way
        moment = number / float(stream.guessed_rate or 30) if frame.time is None else frame.time
        start = moment if start is None else start
        pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        turn = None
        with suppress(ValueError):  # a damaged display matrix has no angle
            turn = TURNS.get(round(frame.rotation / 90) % 4)
        yield pixels if turn is None else cv2.rotate(pixels, turn), moment - start


def check_size(pixels: int, name: str) -> None:
    if pixels > MAX_PIXELS:
        raise PictureError(name, f"its frames are larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def camera_frames(device: str) -> Generator[Frame]:
    """The newest frame of a camera (its number or name), a stream (its URL), or a file played at its own pace."""
    newest: queue.Queue[Frame | Exception | None] = queue.Queue(1)
    stopped = threading.Event()

    def capture() -> None:
        start, ending = time.monotonic(), None
        try:
            for frame in file_frames(device) if Path(device).is_file() else live_frames(device):
                if stopped.wait(frame[1] - (time.monotonic() - start) if Path(device).is_file() else 0):
                    return
                with suppress(queue.Empty):
                    newest.get_nowait()
                newest.put(frame)
        except Exception as error:  # raised again on the consumer's thread
            ending = error
        newest.put(ending)

    threading.Thread(target=capture, daemon=True).start()
    try:
        while (frame := newest.get()) is not None:
            if isinstance(frame, Exception):
                raise frame
            yield frame
    finally:
        stopped.set()
        with suppress(queue.Empty):
            newest.get_nowait()


def live_frames(device: str) -> Iterator[Frame]:
    if CAMERA_FORMAT == "v4l2" and device.isdecimal():
        address = f"/dev/video{device}"
    else:
        address = f"video={device}" if CAMERA_FORMAT == "dshow" and "://" not in device else device
    try:
        with av.open(address, "r", None if "://" in device else CAMERA_FORMAT, timeout=PATIENCE) as container:
            yield from decoded(container, without_password(device))
    except (av.FFmpegError, ValueError) as error:
        raise PictureError(
            without_password(device), f"cannot read this camera: {getattr(error, 'strerror', error)}"
        ) from None


def without_password(device: str) -> str:
    scheme, is_url, rest = device.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}" if is_url else device
