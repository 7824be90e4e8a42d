"""Predicts where copies of sure words should be, though the detector missed them, cut them short or joined them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shelfread.geometry import (
    ANGLE,
    HEIGHT,
    WIDTH,
    best_rows,
    distances,
    equal_pairs,
    grown,
    near_pairs,
    rotated,
    turn,
)

SURE, LIKELY = 0.6, 0.3  # the confidences from which a word is sought elsewhere, and from which it is a landmark
NEIGHBOUR_REACH, COPY_REACH = 3.0, 25.0  # in heights of a word
NEIGHBOURS, COPIES, MODELS = 5, 10, 2  # tried for each word, nearest first
SIZE_RATIO, TURN = 1.5, 0.5  # how far a copy's height and angle may differ


class Places(NamedTuple):
    boxes: np.ndarray
    models: np.ndarray  # the word that each would be a copy of
    votes: np.ndarray


def expected_places(boxes: np.ndarray, keys: Sequence[str], confidence: np.ndarray, weak: np.ndarray) -> Places:
    """Places that no sure word explains yet, the best attested first. `weak` are proposals that were not read."""
    key_ids = np.unique(keys, return_inverse=True)[1]
    long = np.array([len(key) > 1 for key in keys], bool)
    sure, likely = np.flatnonzero(long & (confidence >= SURE)), np.flatnonzero(long & (confidence >= LIKELY))
    kinds = (
        beside_landmarks(boxes, key_ids, sure, likely),
        completing(boxes, keys, sure, confidence),
        of_like_shape(boxes, sure, np.concatenate([weak, boxes[confidence < LIKELY]])),
    )
    places = merged(Places(*map(np.concatenate, zip(*kinds, strict=True))), key_ids)
    i, j = near_pairs(places.boxes * [1, 1, 0.3, 0.3, 1], boxes[sure])  # sure words over the middle of a place
    agrees = np.abs(np.log(places.boxes[i, WIDTH] / boxes[sure[j], WIDTH])) < 0.15
    explained = i[agrees | (key_ids[places.models[i]] == key_ids[sure[j]])]
    votes = places.votes * confidence[places.models]
    votes[i] *= 0.3
    order = np.setdiff1d(np.arange(len(votes)), explained)
    order = order[np.argsort(-votes[order], kind="stable")]
    return Places(places.boxes[order], places.models[order], votes[order])


def alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    ratio = np.abs(np.log(first[:, HEIGHT] / second[:, HEIGHT]))
    return (ratio < np.log(SIZE_RATIO)) & (turn(first[:, ANGLE], second[:, ANGLE]) < TURN)


def nearest(first: np.ndarray, second: np.ndarray, i: np.ndarray, j: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    rows = best_rows(i, -distances(first[i], second[j]), count)
    return i[rows], j[rows]


def beside_landmarks(boxes: np.ndarray, key_ids: np.ndarray, sure: np.ndarray, likely: np.ndarray) -> Places:
    """Two words on one pack keep their offset on the next facing."""
    i, j = equal_pairs(key_ids[likely], key_ids[likely])
    i, j = likely[i], likely[j]
    keep = (i != j) & alike(boxes[i], boxes[j])
    landmark, copy = nearest(boxes, boxes, i[keep], j[keep], COPIES)

    repeated = np.unique(landmark)
    i, j = near_pairs(grown(boxes[repeated], NEIGHBOUR_REACH, NEIGHBOUR_REACH), boxes[sure])
    i, j = repeated[i], sure[j]
    keep = key_ids[i] != key_ids[j]
    owner, neighbour = nearest(boxes, boxes, i[keep], j[keep], NEIGHBOURS)

    a, b = equal_pairs(landmark, owner)
    here, there, models = boxes[landmark[a]], boxes[copy[a]], neighbour[b]
    scale = (there[:, 2:4].prod(1) / here[:, 2:4].prod(1))[:, None] ** 0.25  # halfway: boxes' sizes are noisy
    twist = np.angle(np.exp(1j * (there[:, ANGLE] - here[:, ANGLE])))
    centres = there[:, :2] + rotated((boxes[models, :2] - here[:, :2]) * scale, twist / 2)
    places = np.column_stack([centres, boxes[models, 2:4] * scale, boxes[models, ANGLE] + twist])
    return Places(places, models, 1 / (1 + 0.15 * distances(boxes[models], here) / boxes[models, HEIGHT]))


def completing(boxes: np.ndarray, keys: Sequence[str], sure: np.ndarray, confidence: np.ndarray) -> Places:
    """A box that begins or ends like a sure word may hold a part of it, or it and more."""
    found = []
    for side, ends in ((-1, np.array([key[:2] for key in keys])), (1, np.array([key[-2:] for key in keys]))):
        i, j = equal_pairs(ends, ends[sure])
        j = sure[j]
        stretch = boxes[j, WIDTH] / boxes[i, WIDTH]
        keep = alike(boxes[i], boxes[j]) & (np.abs(np.log(stretch)) > 0.1)
        keep[keep] = [
            keys[a] != keys[b]
            and (keys[a] in keys[b] or keys[b] in keys[a] or (doubtful and _share_end(keys[a], keys[b], side)))
            for a, b, doubtful in zip(i[keep].tolist(), j[keep].tolist(), confidence[i[keep]] < SURE, strict=True)
        ]
        i, j = nearest(boxes, boxes, i[keep], j[keep], MODELS)
        shift = np.column_stack([side * (boxes[i, WIDTH] - boxes[j, WIDTH]) / 2, np.zeros(len(i))])
        places = np.column_stack([boxes[i, :2] + rotated(shift, boxes[i, ANGLE]), boxes[j, 2:4], boxes[i, ANGLE]])
        found.append(Places(places, j, 1 - 0.7 * confidence[i]))
    return Places(*map(np.concatenate, zip(*found, strict=True)))


def _share_end(first: str, second: str, side: int) -> bool:
    return first[:3] == second[:3] if side < 0 else first[-3:] == second[-3:]


def of_like_shape(boxes: np.ndarray, sure: np.ndarray, doubtful: np.ndarray) -> Places:
    """A weak or unreadable box may be a copy of a sure word of its size in the same row."""
    i, j = near_pairs(grown(doubtful, COPY_REACH, 2), boxes[sure])
    j = sure[j]
    keep = alike(doubtful[i], boxes[j]) & (np.abs(np.log(doubtful[i, WIDTH] / boxes[j, WIDTH])) < 0.2)
    i, j = nearest(doubtful, boxes, i[keep], j[keep], MODELS)
    places = np.column_stack([doubtful[i, :2], boxes[j, 2:4], doubtful[i, ANGLE]])
    return Places(places, j, np.full(len(i), 0.3))


def merged(places: Places, key_ids: np.ndarray) -> Places:
    """Predictions of one word in about one place become the strongest of them, with all their votes."""
    cells = np.column_stack([key_ids[places.models], places.boxes[:, :2] // 64])
    cell = np.unique(cells @ [2.0**32, 2.0**16, 1], return_inverse=True)[1]
    leaders = best_rows(cell, places.votes)
    i, j = equal_pairs(key_ids[places.models[leaders]], key_ids[places.models[leaders]])
    votes = np.bincount(cell, places.votes)
    first, second = places.boxes[leaders[i]], places.boxes[leaders[j]]
    close = distances(first, second) < 0.8 * first[:, HEIGHT]
    keep = best_rows(i[close], votes[j[close]] - 1e-9 * j[close])
    kept, gathered = np.unique(j[close][keep], return_inverse=True)
    return Places(places.boxes[leaders[kept]], places.models[leaders[kept]], np.bincount(gathered, votes))
