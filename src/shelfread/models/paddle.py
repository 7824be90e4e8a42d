"""PP-OCR's networks, as their makers publish them: inference.onnx and inference.yml. Needs the `hub` extra."""

import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from shelfread.detect.proposals import Proposals
from shelfread.errors import ShelfreadError
from shelfread.media.pyramid import Pyramid
from shelfread.network import Network
from shelfread.options import Device
from shelfread.recognize.alphabet import Alphabet, plain
from shelfread.recognize.sightings import Recognizer
from shelfread.workers import Workers

DETECTED_PIXELS = 1_000_000, 4_500_000  # a picture is scaled into this range
SLOTS, NOTICED = 1024, 0.01
LATIN = "".join(map(chr, range(32, 127))) + "€£¥¢"
UNUSED = "\uffff"


def part_folder(model: str, part: str) -> Path:
    """The `det` or `rec` half of a folder, or of a model on the hub."""
    if Path(model).is_dir():
        found = sorted(path.parent for path in Path(model).glob(f"*{part}*/inference.yml"))
        if len(found) != 1:
            raise ShelfreadError(
                f"{model}: expected one folder named like *{part}* with inference.onnx and inference.yml"
            )
        return found[0]
    import huggingface_hub

    repository = f"PaddlePaddle/{model}_{part}_onnx"
    try:
        paths = [huggingface_hub.hf_hub_download(repository, name) for name in ("inference.onnx", "inference.yml")]
    except Exception as error:  # the hub's errors and its HTTP client's share no narrower base
        raise ShelfreadError(
            f"cannot get {repository} from the Hugging Face hub; give a folder with it instead: {error}"
        ) from error
    return Path(paths[0]).parent


def settings_in(folder: Path, *needed: str) -> list[Any]:
    """The named values of inference.yml, from its post-processing or any step of its pre-processing."""
    path = folder / "inference.yml"
    try:
        config = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        steps = [values or {} for step in config["PreProcess"]["transform_ops"] for values in step.values()]
        merged = {name: value for values in (*steps, config["PostProcess"]) for name, value in values.items()}
        return [merged[name] for name in needed]
    except (OSError, yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise ShelfreadError(f"{path}: cannot use these settings: {error!r}") from error


class LineDetector:
    """Differentiable Binarization marks shrunken lines. The recognizer splits them into words."""

    def __init__(self, folder: Path, device: Device, threads: int) -> None:
        self.network = Network(folder / "inference.onnx", device, threads)
        self.mean, self.deviation, self.threshold, self.unclip = settings_in(
            folder, "mean", "std", "thresh", "unclip_ratio"
        )

    def __call__(self, pyramid: Pyramid, workers: Workers, enlarge: bool) -> Proposals:
        size = np.array([pyramid.width, pyramid.height])
        scale = min((np.clip(size.prod(), *DETECTED_PIXELS) / size.prod()) ** 0.5, 2, 8000 / size.max())
        scaled = (size * scale / 32).round().clip(1).astype(int) * 32
        pixels = cv2.resize(
            pyramid.at_most(4 * DETECTED_PIXELS[1]),
            scaled,
            interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
        )
        standard = (pixels[..., ::-1] / np.float32(255) - np.float32(self.mean)) / np.float32(self.deviation)
        chances = self.network(standard.transpose(2, 0, 1)[None].copy())[0][0, 0]
        mask = (chances > self.threshold).view(np.uint8)
        labels = cv2.connectedComponents(mask)[1]
        scores = np.bincount(labels[mask > 0], chances[mask > 0]) / np.bincount(labels[mask > 0]).clip(1)
        boxes, core = [], []
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            centre, (width, height), degrees = cv2.minAreaRect(
                ((outline[:, 0] + 0.5) * size / scaled).astype(np.float32)
            )
            if min(width, height) * scale >= 2.5:
                margin = self.unclip * width * height / (width + height)
                is_level = abs((degrees + 90) % 180 - 90) < 45
                if (width < height and not is_level) or height > 2 * width or (not is_level and width < 2 * height):
                    width, height, degrees = height, width, degrees + 90
                # Their boxes include margins, and ours do not.
                boxes.append(
                    (*centre, width + 0.6 * margin, 0.8 * (height + margin), np.radians((degrees + 90) % 180 - 90))
                )
                core.append(scores[labels[outline[0, 0, 1], outline[0, 0, 0]]])
        return Proposals(np.array(boxes).reshape(-1, 5), np.array(core))


class OpenAlphabet(Alphabet):
    """Gives a slot to each character that one picture shows: posteriors over 18,000 classes would not fit in memory."""

    def __init__(self, classes: list[str]) -> None:
        super().__init__(UNUSED * SLOTS)
        self.class_of, self._classes, self._lock = {}, classes, threading.Lock()
        self._columns = {
            character: column for column, character in enumerate(classes) if column and len(character) == 1
        }
        self._sources = np.zeros(SLOTS + 1, int)
        self._to_plain = np.zeros((SLOTS + 1, SLOTS + 1), np.float32)
        self._to_plain[0, 0] = 1
        for character in LATIN:
            self._admit(character)

    def _admit(self, character: str) -> None:
        if character in self.class_of or character not in self._columns or len(self.class_of) >= SLOTS:
            return
        slot = self.class_of[character] = len(self.class_of) + 1
        self.characters = self.characters[: slot - 1] + character + self.characters[slot:]
        self._sources[slot] = self._columns[character]
        self._admit(plain(character))
        self._to_plain[slot, self.class_of.get(plain(character), 0)] = 1

    @property
    def plain(self) -> Alphabet:
        return self

    def narrowed(self, posteriors: np.ndarray) -> np.ndarray:
        with self._lock:
            for column in np.flatnonzero(posteriors.max((0, 1)) > NOTICED).tolist():
                self._admit(self._classes[column])
            used = len(self.class_of) + 1
        narrow = np.zeros((*posteriors.shape[:2], SLOTS + 1), np.float32)
        narrow[..., :used] = posteriors[..., self._sources[:used]]
        return narrow

    def fold(self, posteriors: np.ndarray) -> np.ndarray:
        used = len(self.class_of) + 1
        return posteriors[..., :used] @ self._to_plain[:used]


class LineNetwork:
    def __init__(self, folder: Path, device: Device) -> None:
        self.network = Network(folder / "inference.onnx", device)
        characters, (_, self.height, _) = settings_in(folder, "character_dict", "image_shape")
        self.classes = ["", *map(str, characters), " "]

    def recognizer(self, workers: Workers) -> Recognizer:
        """For one picture or video."""
        alphabet = OpenAlphabet(self.classes)

        def posteriors(crops: np.ndarray) -> np.ndarray:
            return alphabet.narrowed(
                self.network((crops[..., ::-1] / np.float32(127.5) - 1).transpose(0, 3, 1, 2).copy())[0]
            )

        return Recognizer(posteriors, alphabet, workers, self.height, self.network.batch_scale)
