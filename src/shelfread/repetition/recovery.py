"""Checks the places where a copy is expected: by matching its look, and then by reading it."""

from collections.abc import Sequence

import cv2
import numpy as np

from shelfread.geometry import (
    HEIGHT,
    WIDTH,
    as_boxes,
    best_rows,
    overlaps,
    rotated,
    share_of_smaller,
    share_of_union,
    survivors,
)
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.guesses import SAME_PLACE, Guess, boxes_of, rivals
from shelfread.recognize.sightings import Recognizer, Sighting
from shelfread.repetition.likeness import neighbourhoods
from shelfread.repetition.places import SURE, Places, expected_places

MATCHED, READ = 0.3, 0.08  # places for each word in the picture: this bounds the time that recovery takes
AT_LEAST = 16  # places, however few the words
TEMPLATE_HEIGHT, SEARCH = 10, (8, 5)  # in pixels of the template
LEAST_CORRELATION = 0.5
SAME_BOX = 0.75  # overlap at which a place has been read already


def recover(words: Sequence[Guess], weak: np.ndarray, pyramid: Pyramid, recognizer: Recognizer) -> list[Sighting]:
    """New sightings of the sure ones among `words`. Words that turn out to look like a sure one are told so."""
    centres = np.concatenate([boxes_of(words), weak])[:, :2]
    return [
        sighting
        for part in neighbourhoods(centres)
        if (own := [words[index] for index in part[part < len(words)]])
        for sighting in recover_nearby(own, weak[part[part >= len(words)] - len(words)], pyramid, recognizer)
    ]


def recover_nearby(words: list[Guess], weak: np.ndarray, pyramid: Pyramid, recognizer: Recognizer) -> list[Sighting]:
    boxes, keys = boxes_of(words), [word.key for word in words]
    places = expected_places(boxes, keys, np.array([word.confidence for word in words]), weak)
    inside = ((places.boxes[:, :2] > 0) & (places.boxes[:, :2] < (pyramid.width, pyramid.height))).all(1)
    places = Places(*(field[inside][: AT_LEAST + int(MATCHED * len(words))] for field in places))
    found, correlation = aligned(places, boxes, pyramid)
    merit = correlation + 0.08 * np.log(places.votes)
    good = np.flatnonzero(correlation > LEAST_CORRELATION)
    good = good[survivors(merit[good], rivals(found[good], [keys[model] for model in places.models[good]]))]

    def expect(sighting: Sighting, place: int) -> None:
        sighting.expected, sighting.resemblance = keys[places.models[place]], float(correlation[place])

    i, j, shared = overlaps(found[good], boxes)
    overlap = share_of_union(shared, found[good[i]], boxes[j])
    for place, word in zip(good[i[overlap > SAME_BOX]], j[overlap > SAME_BOX], strict=True):
        expect(words[word].sighting, place)
    # A look that is framed by another tag's number must not displace a number that was read well.
    numbers = np.array([word.confidence > SURE and any(map(str.isdigit, word.key)) for word in words], bool)
    on_number = numbers[j] & (share_of_smaller(shared, found[good[i]], boxes[j]) > SAME_PLACE)
    unread = np.delete(good, i[(overlap > SAME_BOX) | on_number])
    unread = unread[np.argsort(-merit[unread], kind="stable")][: AT_LEAST + int(READ * len(words))]
    sightings = recognizer.look(pyramid, found[unread], np.zeros(len(unread)))
    widest = best_rows(np.array([s.origin for s in sightings], int), as_boxes(s.box for s in sightings)[:, WIDTH])
    for index in widest:
        expect(sightings[index], unread[sightings[index].origin])
    return [sightings[index] for index in widest]


def aligned(places: Places, boxes: np.ndarray, pyramid: Pyramid) -> tuple[np.ndarray, np.ndarray]:
    """Slides each model over its place. Gives the box where it fits best, and the correlation there."""
    sizes = np.column_stack(
        [
            (TEMPLATE_HEIGHT * boxes[:, WIDTH] / boxes[:, HEIGHT]).clip(8, 96).astype(int),
            np.full(len(boxes), TEMPLATE_HEIGHT),
        ]
    )[places.models]
    windows, step = places.boxes.copy(), places.boxes[:, 2:4] / sizes
    windows[:, 2:4] += 2 * step * SEARCH
    models = places.models.tolist()

    def grey(box: np.ndarray, size: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(pyramid.cut(box.tolist(), *size.tolist()), cv2.COLOR_RGB2GRAY)

    templates = {model: grey(boxes[model], size) for model, size in dict(zip(models, sizes, strict=True)).items()}

    def match(place: int) -> tuple[float, ...]:
        window = grey(windows[place], sizes[place] + 2 * np.array(SEARCH))
        _, peak, _, spot = cv2.minMaxLoc(cv2.matchTemplate(window, templates[models[place]], cv2.TM_CCOEFF_NORMED))
        return peak, *spot

    matches = np.array([match(place) for place in range(len(models))]).reshape(-1, 3)
    found = places.boxes.copy()
    found[:, :2] += rotated((matches[:, 1:] - SEARCH) * step, found[:, 4])
    return found, matches[:, 0]
