"""Follows each word from one read frame to the next, and reads its views jointly."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shelfread.geometry import (
    HEIGHT,
    WIDTH,
    areas,
    as_boxes,
    best_rows,
    distances,
    grown,
    near_pairs,
    overlaps,
    quads_of,
    share_of_union,
)
from shelfread.recognize.guesses import Guess
from shelfread.recognize.sightings import Recognizer, Sighting
from shelfread.results import Alternative, Seen, Word

VIEWS, MOST_READS = 4, 6  # kept of each word; and made of a doubtful one, unless a better view comes
SETTLED = -0.03  # the fit of a word that two views agree on, above which it is not read again
BETTER = 1.15
SAME_BOX, SAME_WORD = 0.5, 0.4  # intersections over the union
COVERED = 0.75


@dataclass(eq=False)
class Track:
    number: int
    box: np.ndarray  # in the frame that was read last
    seen: Seen
    best_box: np.ndarray  # in the frame of its best view
    views: list[tuple[float, Sighting]] = field(default_factory=list)  # each with its merit, best first
    sighting: Sighting | None = None  # all its views as one
    quality: float = 0.0
    reads: int = 0
    guess: Guess | None = None  # None while another track explains its place better
    alternatives: tuple[Alternative, ...] = ()
    announced: str | None = None

    @property
    def agreeing(self) -> int:
        return sum(view.key == self.sighting.key for _, view in self.views) if self.sighting else 0

    def word(self) -> Word:
        assert self.guess is not None
        quad, confidence = quads_of(self.best_box[None])[0], round(self.guess.confidence, 3)
        return Word(self.guess.text, quad, confidence, None, self.alternatives, self.seen)

    def wants(self, quality: float) -> bool:
        if self.sighting and self.sighting.fit > SETTLED and self.agreeing > 1:
            return False
        return quality > BETTER * self.quality or self.reads < MOST_READS

    def add(self, sighting: Sighting, sharpness: float, time: float) -> None:
        self.box = np.array(sighting.box)
        quality = quality_of(self.box, sharpness)
        # Copies, since a slice would keep its whole batch in memory.
        own = dataclasses.replace(
            sighting, posterior=sighting.posterior.copy(), folded=sighting.folded.copy(), crop=sighting.crop.copy()
        )
        self.views = sorted([*self.views, (np.log(quality + 1e-3) + 0.3 * own.fit, own)], key=lambda view: -view[0])[
            :VIEWS
        ]
        if self.views[0][1] is own:
            self.best_box, self.seen = self.box.copy(), dataclasses.replace(self.seen, best=time)
        self.quality, self.reads = max(self.quality, quality), self.reads + 1


def quality_of(box: np.ndarray, sharpness: float) -> float:
    return sharpness * min(float(box[HEIGHT]), 28)


def boxes_in(tracks: Sequence[Track]) -> np.ndarray:
    return as_boxes(track.box for track in tracks)


def anchor(tracks: Sequence[Track], proposals: np.ndarray) -> None:
    """Moves the tracks onto the boxes that the detector finds. Near and far shelves do not move alike."""
    boxes = boxes_in(tracks)
    i, j, shared = overlaps(grown(boxes, 0, 0.2), grown(proposals, 0, 0.2))
    overlap = share_of_union(shared, grown(boxes[i], 0, 0.2), grown(proposals[j], 0, 0.2))
    overlap *= np.abs(np.log(boxes[i, WIDTH] / proposals[j, WIDTH])) < 0.2
    rows = best_rows(i, overlap)
    rows = rows[overlap[rows] > SAME_BOX]
    if len(rows):
        nearest = np.argsort(distances(boxes[:, None], boxes[i[rows]]), axis=1)[:, :5]
        shifts = np.median((proposals[j[rows], :2] - boxes[i[rows], :2])[nearest], axis=1)
        for track, shift in zip(tracks, shifts, strict=True):
            track.box[:2] += shift


def unread(tracks: Sequence[Track], proposals: np.ndarray, sharpness: float) -> tuple[np.ndarray, set[int]]:
    """Which proposals are worth reading, and which tracks the detector has found again."""
    boxes = boxes_in(tracks)
    i, j, shared = overlaps(grown(boxes, 0.2, 0.15), proposals)
    found = (shared > 0.6 * areas(boxes[i])) & (np.abs(np.log(boxes[i, HEIGHT] / proposals[j, HEIGHT])) < 0.4)
    content = np.array([not track.wants(quality_of(track.box, sharpness)) for track in tracks], bool)
    covered = np.bincount(j, shared * (found & content[i]), len(proposals)) > COVERED * areas(proposals)
    return ~covered, set(i[found].tolist())


def owners(tracks: Sequence[Track], sightings: Sequence[Sighting], found: set[int]) -> dict[int, int]:
    """The track of each sighting that has one: by overlap, or by its text where the boxes have drifted.

    A track that the detector has `found` in its place has not drifted far.
    """
    boxes, own = boxes_in(tracks), as_boxes(sighting.box for sighting in sightings)
    i, j = near_pairs(grown(own, 2, 2.5), boxes)
    same_text = np.array([sightings[a].key == tracks[b].views[0][1].key for a, b in zip(i, j, strict=True)], bool)
    apart = distances(own[i], boxes[j]) / np.sqrt(areas(own[i]))
    unlike = np.abs(np.log(own[i, 2:4] / boxes[j, 2:4]))
    merits = (
        np.where(same_text, np.where(np.isin(j, list(found)), 1.0, 2.0), SAME_WORD * (unlike[:, 0] < 0.22))
        - apart
        - (unlike[:, 1] > 0.5)
    )
    rows = best_rows(i, merits)
    rows = rows[merits[rows] > 0]
    rows = rows[best_rows(j[rows], merits[rows])]
    return dict(zip(i[rows].tolist(), j[rows].tolist(), strict=True))


def join_views(tracks: Sequence[Track], recognizer: Recognizer) -> None:
    """The readings of a track's views are its candidates, and their likelihoods add up, as among copies."""
    options = [
        dataclasses.replace(view, other_views=tuple(other.folded for _, other in track.views if other is not view))
        for track in tracks
        for _, view in track.views
    ]
    fits = recognizer.fits(options, [option.key for option in options])
    own_fits = np.array([option.fit for option in options])
    track_of = np.repeat(np.arange(len(tracks)), [len(track.views) for track in tracks])
    for track, row in zip(tracks, best_rows(track_of, fits + 0.3 * own_fits).tolist(), strict=True):
        track.sighting = options[row]
        track.sighting.fit = float(fits[row] + own_fits[row]) / 2 if options[row].key else options[row].fit
