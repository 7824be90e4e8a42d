"""Turns settled guesses into the result types, in reading order."""

from collections.abc import Sequence

import numpy as np

from shelfread import layout
from shelfread.geometry import quads_of
from shelfread.media.pictures import Picture
from shelfread.recognize.alternatives import alternatives
from shelfread.recognize.guesses import Guess, boxes_of
from shelfread.recognize.sightings import Recognizer
from shelfread.repetition.groups import agreed_text
from shelfread.results import Group, Reading, Word


def assembled(
    picture: Picture,
    model: str,
    guesses: Sequence[Guess],
    groups: list[list[int]],
    recognizer: Recognizer,
    doubtful: Sequence[Guess] = (),
) -> Reading:
    boxes = boxes_of(guesses)
    order = layout.order(boxes, [guess.key or guess.text for guess in guesses])
    place = np.argsort(order)
    groups = sorted(groups, key=lambda group: place[group].min())
    group_of = {index: number for number, group in enumerate(groups) for index in group}
    quads, others = quads_of(boxes), alternatives(guesses, recognizer)
    height, width = picture.pixels.shape[:2]
    return Reading(
        picture.source,
        width,
        height,
        model,
        picture.taken,
        tuple(
            Word(guesses[i].text, quads[i], round(guesses[i].confidence, 3), group_of.get(i), others[i]) for i in order
        ),
        tuple(Group(agreed_text([guesses[index] for index in group]), len(group)) for group in groups),
        doubtful=tuple(
            Word(g.text, quad, round(g.confidence, 3))
            for g, quad in zip(doubtful, quads_of(boxes_of(doubtful)), strict=True)
        ),
    )
