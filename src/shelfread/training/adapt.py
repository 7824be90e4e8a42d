"""Tunes the recognizer to one shop."""

import copy
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from shelfread.errors import ShelfreadError
from shelfread.evaluate.shelves import LabelledPhoto, labelled_photos
from shelfread.geometry import Box, grown, members
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.reader import Reader
from shelfread.recognize.alphabet import Alphabet, plain
from shelfread.recognize.crops import CROP_HEIGHT, MARGINS, crop_width
from shelfread.recognize.ctc import best_path
from shelfread.training import nets
from shelfread.training.agreement import label_photos
from shelfread.training.alphabet import ALPHABET
from shelfread.training.feed import encoded
from shelfread.training.loop import Batch, Schedule, optimised
from shelfread.training.losses import recognizer_loss
from shelfread.training.release import release
from shelfread.training.samples import jittered_crop

RATE, COLUMNS = 4e-4, 6144
MISREAD_WEIGHT = 4  # a word that only its copies settled is what there is to learn
KEPT_CHANGE = 0.5  # of the way from the old weights to the tuned ones: going all the way forgets other print
HELD_OUT, CHECKED = 6, 1000  # one word in so many, and the most crops that are made of them
LEAST_WORDS = 30
DETAIL = 40  # claimed for every crop, so that sharp words are also seen worn down


class Example(NamedTuple):
    pyramid: Pyramid
    box: Box
    text: str


def adapted(
    photos: Sequence[str], corrections: Path | None, init: Path, out: Path, seconds: float
) -> tuple[float, float]:
    """Writes the model folder. Gives the percentage of held-out words that are read rightly before and after."""
    old = nets.load(nets.Recognizer(), init / "recognizer.pt").eval()
    corrected = labelled_photos(corrections.parent, corrections.name) if corrections else []
    known = {photo.path.resolve() for photo in corrected}
    labelled = corrected + [photo for photo in label_photos(Reader(), photos) if photo.path.resolve() not in known]
    labelled = [photo for photo in labelled if photo.counts.any()]
    by_photo = [examples_in(photo) for photo in labelled]
    everything = [example for own in by_photo for example in own]
    if len(everything) < LEAST_WORDS:
        raise ShelfreadError(f"these photos give {len(everything)} sure words, and adapting needs {LEAST_WORDS}")
    parts = by_photo if len(by_photo) >= HELD_OUT else [[example] for example in everything]
    held_out = [example for part in parts[HELD_OUT - 1 :: HELD_OUT] for example in part]
    training = [example for number, part in enumerate(parts, 1) if number % HELD_OUT for example in part]

    random.seed(0)
    checked = random.choices(held_out, k=min(CHECKED, 10 * len(held_out)))
    checks = [(crop, example.text) for example in checked if (crop := cut(example)) is not None]
    new = copy.deepcopy(old)  # left in evaluation mode, which keeps the statistics of its normalisation
    known_already = read_rightly(old, [(as_read(example), example.text) for example in training])
    drawn = batches(training, np.where(known_already, 1, MISREAD_WEIGHT))
    for average, _ in optimised(new, recognizer_loss, drawn, Schedule(seconds, RATE, warm_up=20)):
        tuned = average
    with torch.no_grad():
        for own, before in zip(tuned.cpu().parameters(), old.parameters(), strict=True):
            own.lerp_(before, 1 - KEPT_CHANGE)
    with tempfile.TemporaryDirectory() as scratch:
        nets.save(tuned, Path(scratch, "recognizer.pt"))
        shutil.copyfile(init / "detector.pt", Path(scratch, "detector.pt"))
        release(Path(scratch), labelled[:: len(labelled) // 12 + 1], out, fit_confidences=False)
    return 100 * float(read_rightly(old, checks).mean()), 100 * float(read_rightly(tuned, checks).mean())


def examples_in(photo: LabelledPhoto) -> list[Example]:
    """Each word with just its surroundings, so that the photo need not stay in memory."""
    pyramid, found = Pyramid(load_picture(photo.path).pixels), []
    for index in np.flatnonzero(photo.counts).tolist():
        box, text = photo.boxes[index], photo.texts[index]
        frame, scale = grown(box, 0.7, 0.7), min(48 / max(box[3], 1), 1)
        width, height = (frame[2:4] * scale).round().clip(1).astype(int).tolist()
        if encoded(text) is not None and min(box[2:4]) > 5:
            own = width / 2, height / 2, box[2] * scale, box[3] * scale, 0.0
            found.append(Example(Pyramid(pyramid.cut(frame.tolist(), width, height)), own, text))
    return found


def as_read(example: Example) -> np.ndarray:
    frame = grown(np.array(example.box), *MARGINS).tolist()
    return example.pyramid.cut(frame, crop_width(frame), CROP_HEIGHT)


def cut(example: Example) -> np.ndarray | None:
    return jittered_crop(*example, DETAIL if example.box[3] > 14 else 0)


def batches(examples: Sequence[Example], emphasis: np.ndarray) -> Iterator[Batch]:
    """A word with many copies is not drawn so much more often."""
    copies = Counter(example.text for example in examples)
    weights = np.cumsum(emphasis * [copies[example.text] ** -0.5 for example in examples]).tolist()
    waiting = defaultdict(list)
    while True:
        example = random.choices(examples, cum_weights=weights)[0]
        if (crop := cut(example)) is not None:
            waiting[width := crop.shape[1]].append((crop, encoded(example.text)))
            if len(waiting[width]) * width >= COLUMNS:
                crops, labels = map(np.array, zip(*waiting.pop(width), strict=True))
                yield torch.from_numpy(crops), torch.from_numpy(labels)


@torch.inference_mode()
def read_rightly(net: nn.Module, checks: Sequence[tuple[np.ndarray, str]]) -> np.ndarray:
    alphabet, right = Alphabet(ALPHABET), np.zeros(len(checks), bool)
    for alike in members([crop.shape[1] for crop, _ in checks]):
        for batch in np.array_split(alike, len(alike) // 32 + 1):
            crops = torch.from_numpy(np.stack([checks[index][0] for index in batch]))
            for index, logits in zip(batch, net(crops.permute(0, 3, 1, 2).float()).numpy(), strict=True):
                right[index] = plain(alphabet.text(best_path(logits)[0])) == plain(checks[index][1])
    return right
