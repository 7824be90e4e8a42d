"""Turns settled guesses into the result types, in reading order."""

from collections.abc import Sequence

import numpy as np

from shelfread import layout
from shelfread.geometry import corners
from shelfread.media.pictures import Picture
from shelfread.recognize.alternatives import alternatives
from shelfread.recognize.guesses import Guess, boxes_of
from shelfread.recognize.sightings import Recognizer
from shelfread.repetition.groups import agreed_text
from shelfread.results import Group, Quad, Reading, Word


def quads_of(boxes: np.ndarray) -> list[Quad]:
    return [(tuple(a), tuple(b), tuple(c), tuple(d)) for a, b, c, d in (corners(boxes).round(1) + 0.0).tolist()]


def assembled(
    picture: Picture, model: str, guesses: Sequence[Guess], groups: list[list[int]], recognizer: Recognizer
) -> Reading:
    boxes = boxes_of(guesses)
    order = [index for block in layout.blocks(boxes) for line in block for index in line]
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
        tuple(Word(guesses[i].text, quads[i], round(guesses[i].confidence, 3), group_of.get(i), others[i]) for i in order),
        tuple(Group(agreed_text([guesses[index] for index in group]), len(group)) for group in groups),
    )
