"""Fits the confidences of an exported model to labelled shelf photos."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from shelfread.detect.proposals import Proposals, detect
from shelfread.evaluate.shelves import UNSCORED, LabelledPhoto, f1
from shelfread.geometry import grown
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.models.calibration import Calibration, Evidence, Logistic
from shelfread.reader import Reader
from shelfread.recognize.alphabet import plain
from shelfread.recognize.guesses import Guess, boxes_of, crop_evidence, own_evidence, own_guesses, settled
from shelfread.repetition.fusion import fuse, offers, parts
from shelfread.shelf.figures import find_figures
from shelfread.shelf.prices import boxes_at, find_tags

Examples = tuple[Evidence, np.ndarray]  # with the outcome of each row
CUTS = np.arange(0.2, 0.6, 0.02).round(2)
PRICE_CUT = 0.6  # a wrong price does more harm than a missing one
UNFITTED = Logistic({"brevity": 0.0}, 0.0)


@dataclass(frozen=True)
class Study:
    """What the networks make of one photo, before any calibration."""

    photo: LabelledPhoto
    pyramid: Pyramid
    proposals: Proposals
    guesses: list[Guess]
    crops: Examples


def study(reader: Reader, photo: LabelledPhoto) -> Study:
    pyramid = Pyramid(load_picture(photo.path).pixels)
    proposals = detect(reader.detector, pyramid, reader.workers)

    def cut_out(box: list[float]) -> Pyramid:
        return Pyramid(pyramid.cut(tuple(box), max(round(box[2]), 1), max(round(box[3]), 1)))  # type: ignore[arg-type]

    frames = grown(photo.boxes[photo.legible], 0.1, 0.08).tolist()
    crops = reader.workers.map(lambda box: reader.recognizer.look_at_crop(cut_out(box)), frames)
    truths = [plain(text) for text, legible in zip(photo.texts, photo.legible, strict=True) if legible]
    right = np.array([crop.key == truth for crop, truth in zip(crops, truths, strict=True)], int)
    return Study(photo, pyramid, proposals, reader.own_guesses(pyramid, proposals), (crop_evidence(crops), right))


def calibrate(reader: Reader, studies: Sequence[Study]) -> None:
    """Gives the reader a calibration that is fitted to these photos."""

    def outcomes(one: Study, boxes: np.ndarray, keys: list[str]) -> np.ndarray:
        return dataclasses.replace(one.photo, shortest=1).outcomes(boxes, keys, once=False)

    alone = fitted([
        (own_evidence([g.sighting for g in one.guesses]), outcomes(one, boxes_of(one.guesses), [g.key for g in one.guesses]))
        for one in studies
    ])
    alone = with_best_cut(alone, studies, [own_guesses([g.sighting for g in one.guesses], alone) for one in studies])
    reader.calibration = Calibration(reader.calibration.name, fitted([one.crops for one in studies]), alone, UNFITTED, UNFITTED)

    guesses, examples = [before_fusion(reader, one) for one in studies], []
    for one, all_guesses in zip(studies, guesses, strict=True):
        for part in parts(all_guesses):
            offered = offers(part, reader.recognizer)
            examples.append((offered.evidence, outcomes(one, boxes_of(part)[offered.owners], list(map(plain, offered.keys)))))
    reader.calibration = dataclasses.replace(reader.calibration, joint=fitted(examples))
    fused = [fuse(each, reader.recognizer, reader.calibration) for each in guesses]
    reader.calibration = dataclasses.replace(reader.calibration, joint=with_best_cut(reader.calibration.joint, studies, fused))
    examples = [price_examples(reader, one, each) for one, each in zip(studies, fused, strict=True)]
    reader.calibration = dataclasses.replace(reader.calibration, price=dataclasses.replace(fitted(examples), cut=PRICE_CUT))


def price_examples(reader: Reader, one: Study, guesses: list[Guess]) -> Examples:
    figures = find_figures(guesses, one.pyramid, reader.recognizer)
    tags = find_tags(figures, settled(guesses, reader.calibration.joint.cut), one.pyramid, None)
    return tags.evidence, one.photo.price_outcomes(boxes_at(tags.prices), [price.amount.value for price in tags.prices])


def before_fusion(reader: Reader, one: Study) -> list[Guess]:
    fresh = [dataclasses.replace(guess.sighting) for guess in one.guesses]  # recovery writes on its sightings
    return reader.with_recovered(one.pyramid, one.proposals, own_guesses(fresh, reader.calibration.alone))


def fitted(examples: Sequence[Examples]) -> Logistic:
    names = list(examples[0][0])
    rows = np.vstack([np.column_stack([evidence[name] for name in names]) for evidence, _ in examples])
    outcomes = np.concatenate([outcomes for _, outcomes in examples])
    model = LogisticRegression(C=3, solver="newton-cholesky").fit(rows[outcomes != UNSCORED], outcomes[outcomes != UNSCORED])
    return Logistic(dict(zip(names, model.coef_[0].round(3).tolist(), strict=True)), round(float(model.intercept_[0]), 3))


def with_best_cut(model: Logistic, studies: Sequence[Study], guesses: Sequence[list[Guess]]) -> Logistic:
    kept = [settled(each, CUTS[0]) for each in guesses]
    outcomes = np.concatenate(
        [one.photo.outcomes(boxes_of(words), [word.key for word in words]) for one, words in zip(studies, kept, strict=True)]
    )
    confidence = np.array([word.confidence for words in kept for word in words])
    labels = sum(int(one.photo.counts.sum()) for one in studies)
    scores = [f1(outcomes[confidence >= cut], labels) for cut in CUTS]
    peak = np.polyval(np.polyfit(CUTS, scores, 2), CUTS).argmax()  # the curve is flat at the top, and noisy
    return dataclasses.replace(model, cut=float(CUTS[peak]))
