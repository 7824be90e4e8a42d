"""From checkpoints to a model folder: export, quantisation and calibration."""

import dataclasses
import hashlib
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from shelfread.evaluate.shelves import LabelledPhoto
from shelfread.export.files import replacing
from shelfread.geometry import grown
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.models.loading import EMBEDDED
from shelfread.reader import Reader
from shelfread.recognize.calibration import Calibration
from shelfread.recognize.crops import CROP_HEIGHT, MARGINS
from shelfread.training.calibrate import calibrated, study
from shelfread.training.export import export_float, feed_bytes, quantise


def release(
    checkpoints: Path, photos: Sequence[LabelledPhoto], out: Path, eight_bits: bool = True, fit_confidences: bool = True
) -> str:
    """Gives the model's name. The photos set the 8-bit ranges and the confidences, and no weight."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export_float(checkpoints, folder)
        if eight_bits:
            tiles, crops = zip(*map(samples, photos), strict=True)
            quantise(folder / "detector.onnx", tiles)
            feed_bytes(folder / "detector.onnx")
            quantise(folder / "recognizer.onnx", crops)
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.onnx"))))
        name = f"shelfread-{digest.hexdigest()[:8]}"
        dataclasses.replace(Calibration.load(EMBEDDED / "calibration.json"), name=name).save(
            folder / "calibration.json"
        )
        if fit_confidences:
            reader = Reader(folder)
            calibrated(name, [study(reader.stages(), photo) for photo in photos]).save(folder / "calibration.json")
        with ExitStack() as files:
            for path in folder.iterdir():
                files.enter_context(replacing(out / path.name)).write(path.read_bytes())
    return name


def samples(photo: LabelledPhoto) -> tuple[np.ndarray, np.ndarray]:
    """A batch for each network: a tile where the words are, and some of the words."""
    pyramid, boxes = Pyramid(load_picture(photo.path).pixels), photo.boxes[photo.legible]
    x, y = boxes[len(boxes) // 2, :2].round().tolist()
    crops = [pyramid.cut(frame, 96, CROP_HEIGHT) for frame in grown(boxes[:: len(boxes) // 12 + 1], *MARGINS).tolist()]
    return pyramid.cut((x, y, 512, 512, 0), 512, 512)[None], np.stack(crops)
