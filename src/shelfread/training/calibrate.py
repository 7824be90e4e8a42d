"""Fits the confidences of a model to labelled shelf photos."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from shelfread.detect.proposals import Proposals
from shelfread.evaluate.shelves import UNSCORED, LabelledPhoto, f1
from shelfread.geometry import grown
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import plain
from shelfread.recognize.calibration import Calibration, Evidence, Logistic
from shelfread.recognize.guesses import Guess, boxes_of, crop_evidence, own_evidence, own_guesses, settled
from shelfread.repetition.fusion import offers, parts
from shelfread.shelf.prices import boxes_at
from shelfread.stages import Stages

Examples = tuple[Evidence, np.ndarray]  # with the outcome of each row
CUTS = np.arange(0.2, 0.6, 0.02).round(2)
PRICE_CUT = 0.6  # a wrong price does more harm than a missing one
UNFITTED = Logistic({"brevity": 0.0}, 0.0)
MOST_CROPS = 120  # of one photo


@dataclass(frozen=True)
class Study:
    """What the networks make of one photo, before any calibration."""

    photo: LabelledPhoto
    stages: Stages
    pyramid: Pyramid
    proposals: Proposals
    guesses: list[Guess]
    crops: Examples

    def under(self, calibration: Calibration) -> Stages:
        return dataclasses.replace(self.stages, model=dataclasses.replace(self.stages.model, calibration=calibration))

    def alone(self, calibration: Calibration) -> list[Guess]:
        fresh = [dataclasses.replace(guess.sighting) for guess in self.guesses]  # recovery writes on its sightings
        return own_guesses(fresh, calibration.alone)

    def recovered(self, calibration: Calibration) -> list[Guess]:
        return self.under(calibration).with_recovered(self.pyramid, self.proposals, self.alone(calibration))

    def outcomes(self, boxes: np.ndarray, keys: Sequence[str]) -> np.ndarray:
        return dataclasses.replace(self.photo, shortest=1).outcomes(boxes, keys, once=False)

    def offer_examples(self, part: list[Guess]) -> Examples:
        offered = offers(part, self.stages.recognizer)
        return offered.evidence, self.outcomes(boxes_of(part)[offered.owners], list(map(plain, offered.keys)))

    def price_examples(self, guesses: list[Guess], cut: float) -> Examples:
        tags = self.stages.tags(self.pyramid, guesses, settled(guesses, cut), None)
        return tags.evidence, self.photo.price_outcomes(
            boxes_at(tags.prices), [price.amount.value for price in tags.prices]
        )


def study(stages: Stages, photo: LabelledPhoto) -> Study:
    pyramid = Pyramid(load_picture(photo.path).pixels)
    proposals, legible = stages.detect(pyramid), np.flatnonzero(photo.legible)
    chosen = legible[:: len(legible) // MOST_CROPS + 1]
    cut_out = [
        Pyramid(pyramid.cut(box, max(round(box[2]), 1), max(round(box[3]), 1)))
        for box in grown(photo.boxes[chosen], 0.1, 0.08).tolist()
    ]
    crops = stages.workers.map(stages.recognizer.look_at_crop, cut_out)
    right = np.array([crop.key == plain(photo.texts[index]) for crop, index in zip(crops, chosen, strict=True)], int)
    return Study(
        photo, stages, pyramid, proposals, stages.own_guesses(pyramid, proposals), (crop_evidence(crops), right)
    )


def calibrated(name: str, studies: Sequence[Study]) -> Calibration:
    """Each stage is fitted on what the stages before it give."""
    alone = fitted(
        [
            (
                own_evidence([g.sighting for g in one.guesses]),
                one.outcomes(boxes_of(one.guesses), [g.key for g in one.guesses]),
            )
            for one in studies
        ]
    )
    fit = Calibration(name, fitted([one.crops for one in studies]), alone, UNFITTED, UNFITTED)
    fit = dataclasses.replace(fit, alone=with_best_cut(alone, studies, [one.alone(fit) for one in studies]))
    recovered = [(one, one.recovered(fit)) for one in studies]
    fit = dataclasses.replace(
        fit, joint=fitted([one.offer_examples(part) for one, guesses in recovered for part in parts(guesses)])
    )
    fused = [one.under(fit).fuse(guesses) for one, guesses in recovered]
    joint = with_best_cut(fit.joint, studies, fused)
    price = fitted([one.price_examples(guesses, joint.cut) for one, guesses in zip(studies, fused, strict=True)])
    return dataclasses.replace(fit, joint=joint, price=dataclasses.replace(price, cut=PRICE_CUT))


def fitted(examples: Sequence[Examples]) -> Logistic:
    names = list(examples[0][0])
    rows = np.vstack([np.column_stack([evidence[name] for name in names]) for evidence, _ in examples])
    outcomes = np.concatenate([outcomes for _, outcomes in examples])
    model = LogisticRegression(alpha=1 / 3, solver="newton-cholesky").fit(
        rows[outcomes != UNSCORED], outcomes[outcomes != UNSCORED]
    )
    return Logistic(
        dict(zip(names, model.coef_[0].round(3).tolist(), strict=True)), round(float(model.intercept_[0]), 3)
    )


def with_best_cut(model: Logistic, studies: Sequence[Study], guesses: Sequence[list[Guess]]) -> Logistic:
    kept = [settled(each, CUTS[0]) for each in guesses]
    outcomes = np.concatenate(
        [
            one.photo.outcomes(boxes_of(words), [word.key for word in words])
            for one, words in zip(studies, kept, strict=True)
        ]
    )
    confidence = np.array([word.confidence for words in kept for word in words])
    labels = sum(int(one.photo.counts.sum()) for one in studies)
    scores = [f1(outcomes[confidence >= cut], labels) for cut in CUTS]
    peak = np.polyval(np.polyfit(CUTS, scores, 2), CUTS).argmax()  # the curve is flat at the top, and noisy
    return dataclasses.replace(model, cut=float(CUTS[peak]))
