"""Gathers the facings of one product, and keeps its flavours and sizes apart."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from shelfread.geometry import HEIGHT
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import plain
from shelfread.shelf.facings import SIZE_RATIO, Facing, Print

LEAST_SHARED = 0.3  # of the print of the facing that has less
SURE, CERTAIN = 0.8, 0.97
COMPARED = 8  # facings with the same word, next along the row
TINTS = 4, 6  # columns and rows in which two packs' colours are compared
MOST_TINT_GAP = 0.06


def prominence(words: Print) -> np.ndarray:
    return words.boxes[:, HEIGHT] * words.confidence * np.sqrt([min(len(text), 8) for text in words.texts])


class Comparison:
    """Lays one facing over another by the most prominent word that they share."""

    def __init__(self, words: Print, facings: Sequence[Facing], pyramid: Pyramid | None, turn: float) -> None:
        self.facings, self.pyramid, self.turn = facings, pyramid, turn
        self.boxes, self.weights, self.confidence = (
            words.boxes.tolist(),
            prominence(words).tolist(),
            words.confidence.tolist(),
        )
        self.keys = [plain(text) for text in words.texts]
        self.word_of = [{int(words.keys[w]): w for w in sorted(f.words, key=self.weights.__getitem__)} for f in facings]
        self.totals = [sum(self.weights[word] for word in facing.words) for facing in facings]
        self._tints: dict[int, np.ndarray] = {}

    def shared(self, first: int, second: int) -> list[tuple[int, int]]:
        """The words that both show at one size, most prominent first."""
        pairs = [
            (self.word_of[first][key], self.word_of[second][key])
            for key in self.word_of[first].keys() & self.word_of[second].keys()
        ]
        alike = [
            (a, b) for a, b in pairs if 1 / SIZE_RATIO < self.boxes[a][HEIGHT] / self.boxes[b][HEIGHT] < SIZE_RATIO
        ]
        return sorted(alike, key=lambda pair: -self.weights[pair[0]])

    def agreement(self, first: int, second: int) -> float:
        """The share of their print that is the same, or -1 if they are clearly two products."""
        if not (shared := self.shared(first, second)):
            return 0.0
        if (
            self.says_otherwise(first, second, shared)
            or self.says_more(first, second)
            or self.tint_gap(*shared[0]) > MOST_TINT_GAP
        ):
            return -1.0
        return sum(min(self.weights[a], self.weights[b]) for a, b in shared) / min(
            self.totals[first], self.totals[second]
        )

    def says_otherwise(self, first: int, second: int, shared: list[tuple[int, int]]) -> bool:
        """Whether each has a sure word, or number, where the other has another: Mild and Wild."""
        anchors = [self.boxes[word] for word in shared[0]]
        own, other = (
            [
                word
                for key, word in self.word_of[a].items()
                if key not in self.word_of[b] and self.confidence[word] > SURE
            ]
            for a, b in ((first, second), (second, first))
        )
        for a in own:
            for b in other:
                (ax, ay, aw, ah, _), (bx, by, bw, bh, _) = self.boxes[a], self.boxes[b]
                dx, dy = (ax - anchors[0][0]) - (bx - anchors[1][0]), (ay - anchors[0][1]) - (by - anchors[1][1])
                if abs(dy) < 0.7 * max(ah, bh) and abs(dx) < (aw + bw) / 2 and differ(self.keys[a], self.keys[b]):
                    return True
        return False

    def says_more(self, first: int, second: int) -> bool:
        """Whether both are read without doubt, and one has several words more: Steak, and Steak Complete Meals."""
        words = self.facings[first].words + self.facings[second].words
        lettered = [{self.keys[w] for w in self.facings[f].words if self.keys[w].isalpha()} for f in (first, second)]
        return (
            min(map(len, lettered)) > 2
            and len(lettered[0] ^ lettered[1]) > 1
            and min(self.confidence[w] for w in words) > CERTAIN
        )

    def tint_gap(self, first: int, second: int) -> float:
        """How far the colours round two copies of a word differ. Flavours often show no other legible difference."""
        if self.pyramid is None:
            return 0.0
        return float(np.abs(self.tints(first) - self.tints(second)).sum(1).mean())

    def tints(self, word: int) -> np.ndarray:
        if word not in self._tints:
            assert self.pyramid is not None
            x, y, width, height, _ = self.boxes[word]
            centre, side = complex(x, y) * np.exp(1j * self.turn), max(width, 3 * height)
            patch = self.pyramid.cut(
                (centre.real, centre.imag, side, 2.5 * side, self.turn), 3 * TINTS[0], 3 * TINTS[1]
            )
            cells = cv2.resize(patch, TINTS, interpolation=cv2.INTER_AREA).reshape(-1, 3) + 20.0
            self._tints[word] = cells / cells.sum(1, keepdims=True)
        return self._tints[word]


def differ(first: str, second: str) -> bool:
    """Two long words one letter apart are more often a misreading than two flavours."""
    if first in second or second in first:
        return first[:1].isdigit() and second[:1].isdigit() and first[-1:] == second[-1:]
    return not (first + second).isalpha() or min(len(first), len(second)) < 6 or Levenshtein.distance(first, second) > 1


def same_products(comparison: Comparison, rows: np.ndarray) -> list[list[int]]:
    """The facings of each product in each row, left to right. The best agreed are joined first."""
    facings, showing = comparison.facings, defaultdict(list)
    for index in sorted(range(len(facings)), key=lambda index: facings[index].extent[0]):
        for key in facings[index].sizes:
            showing[rows[index], key].append(index)
    pairs = {
        (a, b)
        for alike in showing.values()
        for place, a in enumerate(alike)
        for b in alike[place + 1 : place + 1 + COMPARED]
    }
    agreement = {pair: comparison.agreement(*pair) for pair in sorted(pairs)}
    product_of = [[index] for index in range(len(facings))]

    def nearness(pair: tuple[int, int]) -> float:
        a, b = (facings[index] for index in pair)
        return agreement[pair] - 0.05 * abs(a.extent[0] - b.extent[0]) / max(a.width, b.width)

    for a, b in sorted((pair for pair in agreement if agreement[pair] >= LEAST_SHARED), key=nearness, reverse=True):
        first, second = product_of[a], product_of[b]
        if first is not second:
            known = [agreement.get((i, j), agreement.get((j, i), 0)) for i in first for j in second]
            if 4 * sum(value < 0 for value in known) <= sum(value > 0 for value in known) - 1:
                first += second
                for index in second:
                    product_of[index] = first
    products = {id(product): product for product in product_of}.values()
    return [sorted(product, key=lambda index: facings[index].extent[0]) for product in products]
