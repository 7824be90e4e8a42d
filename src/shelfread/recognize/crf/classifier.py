"""The character classifier: one-against-all RBF SVMs over shared support vectors, with probabilities."""

import string
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from shelfread.errors import ShelfreadError

CHARACTERS = string.digits + string.ascii_lowercase + string.ascii_uppercase
EMBEDDED = Path(__file__).with_name("characters.npz")
GAMMA = 3.0


def kernel(features: np.ndarray, supports: np.ndarray) -> np.ndarray:
    """The RBF kernel of unit vectors."""
    products = features @ supports.T
    products -= 1
    products *= 2 * GAMMA
    return np.exp(products, out=products)


def softmax_with_rest(logits: np.ndarray) -> np.ndarray:
    """Probabilities that leave a share, that of a logit of zero, to windows that are no character."""
    odds = np.exp(logits.clip(-60, 60))
    return odds / (1 + odds.sum(1, keepdims=True))


@dataclass(frozen=True)
class Classifier:
    supports: np.ndarray
    weights: np.ndarray  # supports x characters, scaled so that margins are logits
    biases: np.ndarray
    aspects: np.ndarray  # the mean and the deviation of each character's width over its height

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return softmax_with_rest(kernel(features, self.supports) @ self.weights + self.biases)

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(
            file,
            supports=packed(self.supports),
            weights=self.weights.astype(np.float16),
            biases=self.biases,
            aspects=self.aspects,
        )

    @classmethod
    def load(cls, path: Path = EMBEDDED) -> Classifier:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return cls(
                    unpacked(arrays["supports"]),
                    arrays["weights"].astype(np.float32),
                    arrays["biases"],
                    arrays["aspects"],
                )
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ShelfreadError(f"{path}: cannot load this character classifier: {error}") from error


def packed(vectors: np.ndarray) -> np.ndarray:
    return (vectors / (vectors.max(1, keepdims=True) + 1e-9) * 63).round().astype(np.uint8)


def unpacked(codes: np.ndarray) -> np.ndarray:
    vectors = codes.astype(np.float32)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
