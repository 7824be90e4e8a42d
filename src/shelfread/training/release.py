"""From checkpoints to a model folder: export, quantisation and calibration."""

import hashlib
import shutil
import tempfile
from pathlib import Path

import numpy as np

from shelfread.evaluate.shelves import LabelledPhoto, labelled_photos
from shelfread.geometry import grown
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.models.calibration import Calibration
from shelfread.reader import Reader
from shelfread.recognize.crops import CROP_HEIGHT, MARGINS
from shelfread.training.calibrate import UNFITTED, calibrate, study
from shelfread.training.export import export_float, quantise


def release(checkpoints: Path, shelves: Path, out: Path, eight_bits: bool = True) -> Calibration:
    """`shelves` holds labelled photos. They set the 8-bit ranges and the confidences, and no weight."""
    photos = labelled_photos(shelves)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export_float(checkpoints, folder)
        if eight_bits:
            tiles, crops = zip(*map(samples, photos), strict=True)
            quantise(folder / "detector.onnx", tiles)
            quantise(folder / "recognizer.onnx", crops)
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.onnx"))))
        Calibration(f"shelfread-{digest.hexdigest()[:8]}", UNFITTED, UNFITTED, UNFITTED, UNFITTED).save(folder / "calibration.json")
        reader = Reader(folder)
        calibrate(reader, [study(reader, photo) for photo in photos])
        reader.calibration.save(folder / "calibration.json")
        out.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            shutil.copyfile(path, out / path.name)
    return reader.calibration


def samples(photo: LabelledPhoto) -> tuple[np.ndarray, np.ndarray]:
    """A batch for each network: a tile where the words are, and some of the words."""
    pyramid, boxes = Pyramid(load_picture(photo.path).pixels), photo.boxes[photo.legible]
    x, y = boxes[len(boxes) // 2, :2].round().tolist()
    crops = [pyramid.cut(frame, 96, CROP_HEIGHT) for frame in grown(boxes[:: len(boxes) // 12 + 1], *MARGINS).tolist()]
    return pyramid.cut((x, y, 512, 512, 0), 512, 512)[None], np.stack(crops)
