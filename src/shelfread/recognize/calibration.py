"""The fitted numbers that turn a word's evidence into the chance that it is right."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from shelfread.errors import ShelfreadError

Evidence = dict[str, np.ndarray]  # each named feature, with a value for each guess


@dataclass(frozen=True)
class Logistic:
    weights: dict[str, float]
    bias: float
    cut: float = 0.0  # the confidence below which a word costs more F1 than it brings

    def chances(self, evidence: Evidence) -> np.ndarray:
        score = self.bias + sum(weight * evidence[name] for name, weight in self.weights.items())
        return 0.5 + 0.5 * np.tanh(score / 2)


@dataclass(frozen=True)
class Calibration:
    name: str
    crop: Logistic  # a picture of one word
    alone: Logistic  # a word in a photo, on its own evidence
    joint: Logistic  # a word in a photo, with the evidence of its copies
    price: Logistic  # a number in a photo, as the selling price of a tag

    @classmethod
    def load(cls, path: Path) -> Calibration:
        try:
            fields = json.loads(path.read_bytes())
            return cls(fields.pop("name"), **{name: Logistic(**numbers) for name, numbers in fields.items()})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ShelfreadError(f"{path}: cannot load this calibration: {error!r}") from error

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")
