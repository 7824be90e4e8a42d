"""Labels photos with the reader's own readings: the repetition prior as supervision."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from shelfread.batch.sources import expanded
from shelfread.evaluate.shelves import LabelledPhoto
from shelfread.export.files import replacing
from shelfread.geometry import HEIGHT, WIDTH, areas, distinct, overlaps, quads_of
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.options import is_video
from shelfread.reader import Reader
from shelfread.recognize.guesses import boxes_of, settled

SURE, AGREED, COPIES = 0.94, 0.6, 3  # a word is a label from the first confidence; from the second with so many copies
CLEAR_CORE = 0.72  # a box that is not read counts as a word from this score, and else is ignored
PLAIN_HEIGHT, PLAIN_ASPECT = 50, 7  # past these it is ignored too: it is seldom one word
NO_WORD_HEIGHT = 120  # print so large would have been read: this is a row of packs


def label_photos(reader: Reader, arguments: Sequence[str]) -> Iterator[LabelledPhoto]:
    paths = [Path(source) for source in expanded(arguments) if not is_video(source)]
    return reader.workers.stream(lambda path: label_photo(reader, path), paths)


def label_photo(reader: Reader, path: Path) -> LabelledPhoto:
    stages, pyramid = reader.stages(), Pyramid(load_picture(path).pixels)
    proposals = stages.detect(pyramid)
    words = settled(
        stages.fuse(stages.with_recovered(pyramid, proposals, stages.own_guesses(pyramid, proposals))), AGREED
    )
    copies = Counter(word.key for word in words)
    words = [
        w for w in words if len(w.key) > 1 and (w.confidence > SURE or (copies[w.key] >= COPIES and len(w.key) > 3))
    ]
    others = proposals[uncovered(proposals.boxes, boxes_of(words))]
    others = others[distinct(others.boxes, others.core, 0.2)]
    others = others[others.boxes[:, HEIGHT] < NO_WORD_HEIGHT]
    width, height = others.boxes[:, WIDTH], others.boxes[:, HEIGHT]
    clear = (others.core > CLEAR_CORE) & (height < PLAIN_HEIGHT) & (width < PLAIN_ASPECT * height)
    texts, legible = [word.text for word in words] + [""] * len(clear), np.append(np.ones(len(words), bool), clear)
    return LabelledPhoto(path, np.concatenate([boxes_of(words), others.boxes]), texts, legible, [])


def with_known(photos: Iterable[LabelledPhoto], known: Iterable[LabelledPhoto]) -> Iterator[LabelledPhoto]:
    """Known boxes replace those that they cover. A legible one with no text says that no word is there."""
    by_name = {photo.path.name: photo for photo in known}
    for photo in photos:
        if settled_part := by_name.get(photo.path.name):
            kept = uncovered(photo.boxes, settled_part.boxes)
            added = ~settled_part.legible | np.array([bool(text) for text in settled_part.texts], bool)
            photo = LabelledPhoto(
                photo.path,
                np.concatenate([photo.boxes[kept], settled_part.boxes[added]]),
                [*compress(photo.texts, kept), *compress(settled_part.texts, added)],
                np.append(photo.legible[kept], settled_part.legible[added]),
                [],
            )
        yield photo


def uncovered(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    i, _, shared = overlaps(boxes, others)
    return np.bincount(i, shared, len(boxes)) < 0.3 * areas(boxes)


def write_labels(photos: Iterable[LabelledPhoto], folder: Path) -> None:
    with replacing(folder / "labels.jsonl") as file:
        for photo in photos:
            parts = zip(quads_of(photo.boxes), photo.texts, photo.legible.tolist(), strict=True)
            words = [{"quad": quad, "text": text, "ignore": not legible} for quad, text, legible in parts]
            file.write(json.dumps({"image": os.path.relpath(photo.path, folder), "words": words}).encode() + b"\n")
