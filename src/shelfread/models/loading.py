"""Turns the name of a model into its detector, recognizer and calibration."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable
from pathlib import Path

from shelfread.detect.proposals import Proposals, detect
from shelfread.errors import ShelfreadError
from shelfread.media.pyramid import Pyramid
from shelfread.network import Network
from shelfread.options import Device
from shelfread.recognize.alphabet import Alphabet
from shelfread.recognize.calibration import Calibration
from shelfread.recognize.sightings import Recognizer
from shelfread.workers import Workers

EMBEDDED = Path(__file__).with_name("embedded")
ON_THE_HUB = re.compile(r"PP-OCRv6_(tiny|small|medium)")
ADVISED = "embedded+"


@dataclasses.dataclass(frozen=True)
class Model:
    detect: Callable[[Pyramid, Workers, bool], Proposals]
    recognizer: Callable[[], Recognizer]  # for one picture or video
    calibration: Calibration
    adviser: Callable[[], Recognizer] | None = None  # asked about doubtful words


def load_model(model: str | os.PathLike[str] | None, device: Device, workers: Workers) -> Model:
    name = os.fspath(EMBEDDED if model in (None, "embedded") else model)
    if Path(name, "calibration.json").exists():
        return own_model(Path(name), device, workers)
    other = name.removeprefix(ADVISED)
    if not Path(other).is_dir() and not ON_THE_HUB.fullmatch(other):
        raise ShelfreadError(
            f"{other}: neither a model folder nor one of PP-OCRv6_tiny, PP-OCRv6_small and PP-OCRv6_medium"
        )

    from shelfread.models import paddle

    recognizer = functools.partial(paddle.LineNetwork(paddle.part_folder(other, "rec"), device).recognizer, workers)
    if other != name:
        own = own_model(EMBEDDED, device, workers)
        calibration = dataclasses.replace(own.calibration, name=f"{own.calibration.name}+{Path(other).name}")
        return dataclasses.replace(own, calibration=calibration, adviser=recognizer)
    calibration = dataclasses.replace(Calibration.load(Path(__file__).with_name("paddle.json")), name=Path(name).name)
    return Model(paddle.LineDetector(paddle.part_folder(name, "det"), device, workers.threads), recognizer, calibration)


def own_model(folder: Path, device: Device, workers: Workers) -> Model:
    detector, network = workers.map(lambda name: Network(folder / name, device), ["detector.onnx", "recognizer.onnx"])
    if "alphabet" not in network.metadata:
        raise ShelfreadError(
            f"{folder}: its recognizer names no alphabet; write the folder with `shelfread train export`"
        )
    recognizer = Recognizer(
        lambda crops: network(crops)[0],
        Alphabet(network.metadata["alphabet"]),
        workers,
        batch_scale=network.batch_scale,
    )
    return Model(functools.partial(detect, detector), lambda: recognizer, Calibration.load(folder / "calibration.json"))
