"""Finds words that are upside down. The detector is sure of a word's axis, but not of its direction."""

import numpy as np

from shelfread.geometry import ANGLE, HEIGHT, WIDTH, turn
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.sightings import Recognizer, Sighting

PROBES = 8  # boxes tried the other way up in any picture; more follow for as long as they pay
PAYING = 0.15  # the share of probes that must win
CLEAR_LEAD = 1.5  # in characters that are likely right


def look_either_way_up(recognizer: Recognizer, pyramid: Pyramid, boxes: np.ndarray, core: np.ndarray) -> list[Sighting]:
    first = recognizer.look(pyramid, boxes, core)
    read, seen = legibility(first, len(boxes))
    flipped: list[Sighting] = []
    lead = np.full(len(boxes), -np.inf)  # of the flipped reading

    def flip(which: np.ndarray) -> None:
        found = recognizer.look(pyramid, boxes[which] + [0, 0, 0, 0, np.pi], core[which])
        for sighting in found:
            sighting.origin = int(which[sighting.origin])
        lead[which] = (legibility(found, len(boxes))[0] - read)[which]
        flipped.extend(found)

    # Large, clear boxes that read badly are the likeliest to be the wrong way up.
    promise = core * np.minimum(boxes[:, HEIGHT], 24) * np.minimum(boxes[:, WIDTH] / boxes[:, HEIGHT], 2.5)
    doubtful = np.flatnonzero(read < 0.6 * np.maximum(seen, 1))
    doubtful = doubtful[np.argsort(-promise[doubtful], kind="stable")]
    start, paying = 0, True
    while paying and start < len(doubtful):
        probes = doubtful[start : (start := 2 * start + PROBES)]
        flip(probes)
        paying = bool(np.mean(lead[probes] > CLEAR_LEAD) >= PAYING)

    turned = lead > CLEAR_LEAD
    if turned.any():
        wrong_way = turn(boxes[:, ANGLE], np.angle(np.exp(1j * boxes[turned, ANGLE]).sum())) < np.pi / 4
        if (read + lead)[turned & wrong_way].sum() > read[wrong_way & ~turned].sum():
            # 6 and 9, or NOW and MON, read well either way up: they follow the rest of the picture.
            flip(np.flatnonzero(wrong_way & np.isinf(lead)))
            turned |= wrong_way & (lead > -CLEAR_LEAD)
    return [s for s in first if not turned[s.origin]] + [s for s in flipped if turned[s.origin]]


def legibility(sightings: list[Sighting], boxes: int) -> tuple[np.ndarray, np.ndarray]:
    """For each box: how many characters are in words that are likely right, and how many there are."""
    origins, lengths = np.array([s.origin for s in sightings], int), np.array([len(s.key) for s in sightings], int)
    return np.bincount(origins, lengths * np.exp([s.fit for s in sightings]), boxes), np.bincount(
        origins, lengths, boxes
    )
