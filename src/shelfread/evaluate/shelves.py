"""Labelled shelf photos, and the end-to-end score of words on them.

Text is compared in plain form, and words under two characters are left out. A word is read when one result has its
text and the two boxes share half of the smaller one. A wrong result that lies mostly in a region marked "ignore" costs
nothing.
"""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np

from shelfread.errors import ShelfreadError
from shelfread.geometry import areas, contained, from_quads, grown, overlaps, share_of_smaller
from shelfread.recognize.alphabet import plain
from shelfread.results import Reading

RIGHT, WRONG, UNSCORED = 1, 0, -1


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    boxes: np.ndarray
    texts: list[str]
    legible: np.ndarray  # false for regions to ignore
    prices: list[tuple[list[float], Decimal | None]]  # a point on the digits, and the amount if it is legible
    shortest: int = 2

    @functools.cached_property
    def counts(self) -> np.ndarray:
        """Which labels are scored."""
        return self.legible & np.array([len(plain(text)) >= self.shortest for text in self.texts], bool)

    @property
    def shop(self) -> str:
        """Photos are named SOURCE-NUMBER."""
        return self.path.stem.rsplit("-", 1)[0]

    def matches(self, boxes: np.ndarray, keys: Sequence[str], once: bool = True) -> np.ndarray:
        """For each result the label that it reads, or -1. With `once`, a label goes to its first result alone."""
        i, j, shared = overlaps(boxes, self.boxes)
        close = self.counts[j] & (share_of_smaller(shared, boxes[i], self.boxes[j]) > 0.5)
        found, taken = np.full(len(boxes), -1), set()
        for result, label in sorted(zip(i[close].tolist(), j[close].tolist(), strict=True)):
            if found[result] < 0 and keys[result] == plain(self.texts[label]) and not (once and label in taken):
                found[result] = label
                taken.add(label)
        return found

    def outcomes(self, boxes: np.ndarray, keys: Sequence[str], once: bool = True) -> np.ndarray:
        """RIGHT, WRONG or UNSCORED for each result."""
        i, _, shared = overlaps(boxes, self.boxes[~self.counts])
        excused = np.bincount(i, shared, len(boxes)) >= 0.5 * areas(boxes)
        short = np.array([len(key) < self.shortest for key in keys], bool)
        return np.where(self.matches(boxes, keys, once) >= 0, RIGHT, np.where(excused | short, UNSCORED, WRONG))

    def price_outcomes(self, boxes: np.ndarray, amounts: Sequence[Decimal]) -> np.ndarray:
        """A price belongs to the labels within half its height of its box. An illegible tag's costs nothing."""
        found, free = np.full(len(boxes), WRONG), set(range(len(self.prices)))
        points = np.array([point for point, _ in self.prices], float).reshape(-1, 2)
        for result, label in sorted(zip(*contained(grown(boxes, 0.5, 0.5), points), strict=True)):
            if found[result] != RIGHT and label in free and self.prices[label][1] == amounts[result]:
                found[result] = RIGHT
                free.remove(label)
            elif found[result] == WRONG and self.prices[label][1] is None:
                found[result] = UNSCORED
        return found


def labelled_photos(folder: Path, name: str = "labels.jsonl") -> list[LabelledPhoto]:
    """Reads FOLDER/labels.jsonl: a line for each photo, with "image", and "words" with "quad", "text" and "ignore"."""
    path = folder / name
    try:
        rows = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        if not rows:
            raise ValueError("there are none")
        return [
            LabelledPhoto(
                folder / row["image"],
                from_quads([word["quad"] for word in row["words"]]),
                [word["text"] for word in row["words"]],
                np.array([not word.get("ignore") for word in row["words"]], bool),
                [(price["point"], price["amount"] and Decimal(price["amount"])) for price in row.get("prices", [])],
            )
            for row in rows
        ]
    except (OSError, ValueError, KeyError, TypeError, ArithmeticError) as error:
        raise ShelfreadError(f"{path}: cannot read these labels: {error!r}") from error


def f1(outcomes: np.ndarray, labels: int) -> float:
    return float(200 * (outcomes == RIGHT).sum() / max((outcomes != UNSCORED).sum() + labels, 1))


def word_scores(photos: Sequence[LabelledPhoto], readings: Sequence[Reading]) -> dict[str, float]:
    outcomes = [
        photo.outcomes(from_quads([word.quad for word in reading.words]), [plain(word.text) for word in reading.words])
        for photo, reading in zip(photos, readings, strict=True)
    ]
    confidences = [word.confidence for reading in readings for word in reading.words]
    return scores(np.concatenate(outcomes), np.array(confidences), sum(int(photo.counts.sum()) for photo in photos))


def price_scores(photos: Sequence[LabelledPhoto], readings: Sequence[Reading]) -> dict[str, float]:
    outcomes = [
        photo.price_outcomes(
            from_quads([price.quad for price in reading.prices]), [price.amount for price in reading.prices]
        )
        for photo, reading in zip(photos, readings, strict=True)
    ]
    confidences = [price.confidence for reading in readings for price in reading.prices]
    return scores(
        np.concatenate(outcomes),
        np.array(confidences),
        sum(amount is not None for p in photos for _, amount in p.prices),
    )


def scores(outcomes: np.ndarray, confidences: np.ndarray, labels: int) -> dict[str, float]:
    right = int((outcomes == RIGHT).sum())
    return {
        "labels": labels,
        "precision": round(100 * right / max(int((outcomes != UNSCORED).sum()), 1), 1),
        "recall": round(100 * right / max(labels, 1), 1),
        "F1": round(f1(outcomes, labels), 1),
        "calibration error": round(calibration_error(confidences, outcomes), 3),
    }


def calibration_error(confidences: np.ndarray, outcomes: np.ndarray) -> float:
    """The mean gap between confidence and the share that is right, over ten bins weighted by their words."""
    scored = outcomes != UNSCORED
    bins = np.minimum(confidences[scored] * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, (confidences - outcomes)[scored])).sum() / max(scored.sum(), 1))
