"""Pans over the labelled shelves, against reading single frames; the delay of announcements; and memory."""

import tempfile
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np
from common import arguments, resident_megabytes, timed

from shelfread import Guide, Reader
from shelfread.demo import DEMO, PACK_WIDTH, place_of, render_shelf
from shelfread.evaluate.shelves import RIGHT, UNSCORED, f1, labelled_photos
from shelfread.geometry import bounds, from_quads
from shelfread.media.pictures import load_picture
from shelfread.media.video import file_frames
from shelfread.recognize.alphabet import plain

SIZE, RATE, SPEED = np.array([1280, 720]), 30, 380  # pixels a second


def route(photo, pixels, seconds, rng):
    """The frames' top left corners: along the busiest shelf and back along the next, with a hand's shake."""
    room = np.array(pixels.shape[1::-1]) - SIZE - 24
    top = np.clip(np.median(photo.boxes[photo.counts, 1]) - 600, 0, max(room[1] - 450, 0))
    corners = np.array([[0, top], [room[0], top], [room[0], min(top + 450, room[1])], [0, min(top + 450, room[1])]])
    along = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
    walked = np.cumsum(SPEED / RATE * (1 + 0.5 * np.sin(np.arange(seconds * RATE) / 9)))
    walked = walked[walked < along[-1]]
    shake = cv2.GaussianBlur(rng.normal(0, 14, (len(walked), 2)), (1, 0), 0, sigmaY=2).clip(-12, 12)
    return np.column_stack([np.interp(walked, along, axis) for axis in corners.T]) + 12 + shake


def film(pixels, corners, path, rng):
    """With the blur of a 1/125 s shutter, noise, and H.264 at 4 Mbit/s."""
    noise = rng.normal(0, 4, (2 * SIZE[1], SIZE[0], 3)).astype(np.int8)
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", RATE, {"preset": "veryfast"}, width=1280, height=720, bit_rate=4_000_000
        )
        for corner, step in zip(corners, np.gradient(corners, axis=0) * RATE / 125, strict=True):
            streak = cv2.line(
                np.zeros((13, 13), np.uint8),
                *(np.rint(96 + side * 8 * step).astype(int) for side in (-1, 1)),
                255,
                1,
                cv2.LINE_AA,
                4,
            )
            frame = cv2.filter2D(cv2.getRectSubPix(pixels, SIZE, corner + (SIZE - 1) / 2), -1, streak / streak.sum())
            frame = cv2.add(frame, noise[rng.integers(SIZE[1]) :][: SIZE[1]], dtype=cv2.CV_8U)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


def shown(photo, corners):
    extents = bounds(photo.boxes)[:, None]
    return photo.counts & ((extents[..., :2] > corners) & (extents[..., 2:] < corners + SIZE)).all(2).any(1)


def scored(photo, words, corners, visible):
    """Outcomes, and how many words repeat a label that is read already. Words at the edge are not scored."""
    boxes = from_quads([word.quad for word in words])
    boxes[:, :2] += corners
    photo = type(photo)(photo.path, photo.boxes, photo.texts, visible, [])
    keys = [plain(word.text) for word in words]
    outcomes = photo.outcomes(boxes, keys)
    return outcomes, int((photo.matches(boxes, keys, once=False) >= 0).sum() - (outcomes == RIGHT).sum())


def pans(reader, data, folder):
    rng, totals, video, single = np.random.default_rng(0), Counter(), [], []
    for photo in labelled_photos(data / "shelves"):
        pixels, path = load_picture(photo.path).pixels, folder / f"{photo.path.stem}.mp4"
        corners = route(photo, pixels, 7, np.random.default_rng(1))
        if not path.exists():
            film(pixels, corners, path, rng)
        seconds, reading = timed(lambda path=path: reader.read(path))
        visible = shown(photo, corners)
        outcomes, twice = scored(
            photo, reading.words, corners[[round(word.seen.best * RATE) for word in reading.words]], visible
        )
        video.append(outcomes)
        totals.update(labels=int(visible.sum()), twice=twice, seconds=seconds, frames=len(corners))
        for number, (frame, _) in enumerate(file_frames(path)):
            if number % 35 == 17:
                visible = shown(photo, corners[number : number + 1])
                single.append(scored(photo, reader.read(frame).words, corners[number], visible)[0])
                totals.update(single=int(visible.sum()))
    video = np.concatenate(video)
    print(
        f"pans: F1 {f1(video, totals['labels']):.1f}, single frames {f1(np.concatenate(single), totals['single']):.1f}"
    )
    print(f"pans: {100 * totals['twice'] / (video != UNSCORED).sum():.1f}% of words twice")
    print(f"pans: {totals['frames'] / totals['seconds']:.0f} frames a second")


def delay(reader):
    """From the frame in which a name is whole to its announcement, the time of reading included."""
    shelf, delays = np.pad(render_shelf(), ((0, 0), (1280, 700), (0, 0)), "reflect")[:720], []
    shelf[:, :1280] = cv2.GaussianBlur(shelf[::-1, :1280], (0, 0), 6)
    for start in range(0, 150, 15):
        for item, facing in (("curry", DEMO[0][0].facings), ("dijon mustard", DEMO[0][0].facings + DEMO[0][1].facings)):
            stream, guide, whole = reader.stream(), Guide([item]), place_of(0, facing)[0] + PACK_WIDTH - 20
            for number, left in enumerate(range(whole - 400 - start, whole + 600, SPEED // RATE)):
                seconds, _ = timed(lambda: stream.push(shelf[:, left : left + 1280], number / RATE))  # noqa: B023
                if guide.lines(stream.view(), number / RATE):
                    break
            delays.append((left - whole) / SPEED + seconds)
    print(f"announced after: median {np.median(delays):.2f} s, longest {max(delays):.2f} s")


def memory(reader, minutes):
    """An endless aisle, at ten frames a second."""
    shelf, stream = np.tile(render_shelf()[:720], (1, 2, 1)), reader.stream()
    for number in range(int(minutes * 600) + 1):
        left = number * 30 % (shelf.shape[1] // 2)
        stream.push(shelf[:, left : left + 1280], number / 10)
        if number % int(minutes * 150) == 0 and number:
            print(f"after {number / 600:.0f} minutes: {resident_megabytes():.0f} MB")
    print(f"with {len(stream.reading().words)} words")


if __name__ == "__main__":
    options = arguments(
        __doc__, minutes={"type": float, "default": 20}, keep={"type": Path, "help": "a folder for the pans"}
    )
    reader = Reader(options.model)
    with tempfile.TemporaryDirectory() as scratch:
        pans(reader, options.data, options.keep or Path(scratch))
    delay(reader)
    if options.minutes:
        memory(reader, options.minutes)
