"""Builds the tests' inputs, and runs the command."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import httpx
import numpy as np
from PIL import Image

from shelfread.demo import write

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("SHELFREAD_DATA", ROOT.parent / "shared" / "data"))
COMMAND = [sys.executable, "-m", "shelfread"]


def blank(width, height, level=240):
    return np.full((height, width, 3), level, np.uint8)


def label(text, size=40, width=520, height=200, blur=0.6):
    write(pixels := blank(width, height), text, width / 2, height / 2 + size * 0.35, size)
    return cv2.GaussianBlur(pixels, (0, 0), blur)


def crop(text, blur=0.5):
    return label(text, 32, 24 + 19 * len(text), 44, blur)


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def some_shelves(folder, *names):
    """Makes the folder a labelled set of just these real photos."""
    rows = [json.loads(line) for line in (DATA / "shelves/labels.jsonl").read_text("utf-8").splitlines()]
    row_of = {Path(row["image"]).stem: row | {"image": str(DATA / "shelves" / row["image"])} for row in rows}
    (folder / "labels.jsonl").write_text("\n".join(json.dumps(row_of[name]) for name in names))
    return folder


def texts(reading):
    return [word.text for word in reading.words]


def run(*arguments, code=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def pan(pixels, width=640, height=480, step=16):
    return [
        np.ascontiguousarray(pixels[:height, left : left + width])
        for left in range(0, pixels.shape[1] - width + 1, step)
    ]


def film(frames, path, codec="libx264", rotation=0, times=None, **container_options):
    options = {
        "libx264": {"preset": "veryfast", "crf": "18"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=0"},
    }
    with av.open(path, "w", container_options=container_options) as container:
        stream = container.add_stream(codec, 30, options.get(codec, {"deadline": "realtime", "b": "4M"}))
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = number if times is None else round(30 * times[number])
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@contextmanager
def served(*arguments, **options):
    """The server's process, and a client of it."""
    port = free_port()
    process = subprocess.Popen(
        [*COMMAND, "serve", "--port", str(port), *map(str, arguments)], stderr=subprocess.DEVNULL, **options
    )

    def is_up():
        with socket.socket() as probe:
            return process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(is_up)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
            yield process, client
    finally:
        process.terminate()
        process.wait(60)
