"""A recognizer's classes, and their plain form: without case, accents or punctuation."""

import functools
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from shelfread.recognize.ctc import Label

STROKED = str.maketrans("øłıđ", "olid")  # accents that Unicode does not decompose


@functools.lru_cache(1 << 14)
def plain(text: str) -> str:
    """The letters and digits of a text, in lower case and without accents. Texts are compared in this form."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower().translate(STROKED)))


def identity(text: str) -> str:
    """The plain form, but 2.49 is not 249 or 24.9."""
    return ".".join(map(plain, re.split(r"(?<=\d)[.,](?=\d)", text))) or text


class Alphabet:
    """Class i is characters[i - 1]; class 0 is the blank."""

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self.class_of = {character: index for index, character in enumerate(characters, 1)}

    def label(self, text: str) -> list[int]:
        """Characters that the recognizer does not know are left out."""
        return [index for character in text if (index := self.class_of.get(character))]

    def text(self, label: Label) -> str:
        return "".join([self.characters[index - 1] for index in label])

    @functools.cached_property
    def plain(self) -> Alphabet:
        return Alphabet("".join(sorted(set(plain(self.characters)))))

    def folding(self, target: Alphabet, form: Callable[[str], str]) -> np.ndarray:
        """The matrix that gives posteriors over a smaller alphabet. A character with no form there counts as blank."""
        classes = [0, *(target.class_of.get(form(character), 0) for character in self.characters)]
        return np.eye(len(target.characters) + 1, dtype=np.float32)[classes]

    @functools.cached_property
    def _to_plain(self) -> np.ndarray:
        return self.folding(self.plain, plain)

    def fold(self, posteriors: np.ndarray) -> np.ndarray:
        """The same posteriors over the plain alphabet."""
        # Step by step: for a larger product BLAS wakes its own threads, which then spin on the reader's CPUs.
        return (posteriors[..., None, :] @ self._to_plain)[..., 0, :]
