"""Reads frames as they come, and gives each word once."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from shelfread.errors import PictureError
from shelfread.geometry import as_boxes, bounds, from_quads, grown, quads_of
from shelfread.hints import Hints
from shelfread.media.pictures import Source, load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import identity
from shelfread.recognize.direction import look_either_way_up
from shelfread.recognize.guesses import Guess, own_guesses, settled
from shelfread.results import Flaw, Reading, Seen, Update
from shelfread.shelf.barcodes import find_barcodes
from shelfread.shelf.quality import flaws_of
from shelfread.shelf.survey import with_barcodes
from shelfread.stages import Stages
from shelfread.video import tracks as tracking
from shelfread.video.ledger import Ledger, with_words
from shelfread.video.motion import Camera, Keyframe, moved
from shelfread.video.shots import FollowedTag, follow_tags
from shelfread.video.tracks import Track
from shelfread.video.verdicts import TRACKED, judge

Followed = Sequence[Track | FollowedTag]
EDGE = 0.25  # a box within this many of its heights of the frame's edge may be cut short
NEAR, FORGOTTEN = 0.25, 2.0  # frames beyond the edge: words this near still vouch for copies; this far, they are final
PATIENCE = 30.0  # seconds for which a word is remembered unseen
FLEETING = 2.0  # the same for one that was only ever doubtful; and no word is shown unseen for longer
SURE = 0.75  # a word is announced from this confidence, and otherwise when it is final
ENLARGED_EVERY = 0.5  # seconds between searches for the smallest print


class Stream:
    """Made by `Reader.stream`. Use each from one thread at a time."""

    def __init__(self, stages: Stages, hints: Hints, source: str | None = None) -> None:
        self._stages, self._hints, self._source = stages, hints, source
        self._camera, self._ledger, self._numbers = Camera(), Ledger(hints.catalog), itertools.count()
        self._tracks: list[Track] = []
        self._tags: list[FollowedTag] = []
        self._updates: list[Update] = []
        self._flaws: tuple[Flaw, ...] = ()
        self._grey: np.ndarray = np.zeros((0, 0))
        self._time = self._enlarged = -np.inf

    def push(self, frame: Source, time: float) -> list[Update]:
        """Takes the next frame, an RGB array say, and its time in seconds. Gives the words that have settled."""
        pixels = load_picture(frame).pixels
        if not np.isfinite(time):
            raise ValueError(f"a frame's time must be a number of seconds, not {time}")
        self._time = max(round(float(time), 3), round(self._time + 0.001, 3))
        # A caller's camera may write its next frame into the same array.
        for keyframe in self._camera.watch(np.copy(pixels, "C") if pixels is frame else pixels, self._time):
            self._read(keyframe)
        updates, self._updates = self._updates, []
        return updates

    def updates(self, frames: Iterable[tuple[Source, float]]) -> Iterator[Update]:
        """Pushes every frame and its time, and ends with the words that never grew sure."""
        for frame, time in frames:
            yield from self.push(frame, time)
        self._catch_up()
        for track in self._tracks:
            self._announce(track)
        updates, self._updates = self._updates, []
        yield from updates

    def read(
        self,
        frames: Iterable[tuple[np.ndarray, float]],
        after_each: Callable[[np.ndarray, float, list[Update]], None] | None = None,
    ) -> Reading:
        """Pushes every frame. If they break off, the reading has what came before, and the error."""
        try:
            for frame, time in frames:
                updates = self.push(frame, time)
                if after_each:
                    after_each(frame, time, updates)
        except PictureError as error:
            if not self._ledger.frames:
                raise
            return dataclasses.replace(self.reading(), error=error.cause)
        return self.reading()

    def view(self) -> Reading:
        """The words and prices in the newest frame, at their places in it."""
        view, motion = dataclasses.replace(self._empty(), flaws=self._flaws), self._camera.motion
        if motion is None:
            return view
        tracks = [track for track in self._tracks if track.guess and self._time - track.seen.last < FLEETING]
        words, digits = (moved(as_boxes(each.box for each in followed), motion) for followed in (tracks, self._tags))
        shown = itertools.compress(zip(tracks, quads_of(words), strict=True), self._within(words, 0))
        view = with_words(view, [dataclasses.replace(track.word(), quad=quad, seen=None) for track, quad in shown])
        tags = itertools.compress(zip(self._tags, quads_of(digits), strict=True), self._within(digits, 0))
        prices = (dataclasses.replace(tag.price(), quad=quad, tag=quad, barcode=None, seen=None) for tag, quad in tags)
        return dataclasses.replace(view, prices=tuple(prices))

    def reading(self) -> Reading:
        """All that has been read, in the order of coming into view. More frames may follow."""
        self._catch_up()
        words = [track.word() for track in self._tracks if track.guess]
        return self._ledger.reading(self._empty(), words, [tag.price() for tag in self._tags])

    def _empty(self) -> Reading:
        return Reading(self._source, *self._ledger.size, self._stages.model.calibration.name)

    def _catch_up(self) -> None:
        for keyframe in self._camera.finish():
            self._read(keyframe)

    def _read(self, frame: Keyframe) -> None:
        ledger, pyramid = self._ledger, Pyramid(frame.pixels)
        followed: Followed = [*self._tracks, *self._tags]
        if frame.motion is None:
            self._retire(set(followed))
            ledger.close_shot()
        else:
            for each, box in zip(
                followed, frame.carried(as_boxes(each.box for each in followed), self._grey), strict=True
            ):
                each.box = box
        self._grey = frame.grey
        ledger.size, ledger.frames = (pyramid.width, pyramid.height), ledger.frames + 1
        ledger.shot.add_frame(frame.time, frame.motion)
        self._forget(frame.time)
        near = self._look(pyramid, frame)
        guesses = judge(near, self._within(tracking.boxes_in(near), 0), self._stages, self._hints)
        for track in near:
            if track.guess and track.guess.confidence >= SURE:
                self._announce(track)
        self._survey(
            pyramid, [guess for guess in guesses if near[guess.sighting.origin].seen.last == frame.time], frame.time
        )

    def _within(self, boxes: np.ndarray, margin: float) -> np.ndarray:
        return np.abs(boxes[:, :2] / np.maximum(self._ledger.size, 1) - 0.5).max(1) < 0.5 + margin

    def _look(self, pyramid: Pyramid, frame: Keyframe) -> list[Track]:
        """Detects, and reads what is new or seen better. Gives the tracks in and near the view."""
        stages, enlarge = self._stages, frame.time - self._enlarged >= ENLARGED_EVERY or frame.motion is None
        self._enlarged = frame.time if enlarge else self._enlarged
        proposals = stages.detect(pyramid, enlarge)
        proposals = proposals[proposals.readable]
        near = list(itertools.compress(self._tracks, self._within(tracking.boxes_in(self._tracks), NEAR)))
        tracking.anchor(near, proposals.boxes)
        wanted, found = tracking.unread(near, proposals.boxes, frame.sharpness)
        sightings = look_either_way_up(stages.recognizer, pyramid, proposals.boxes[wanted], proposals.core[wanted])
        extents = bounds(grown(as_boxes(sighting.box for sighting in sightings), EDGE, -0.1))
        whole = np.hstack([extents[:, :2] > 0, extents[:, 2:] < self._ledger.size]).all(1).ravel()
        guesses = own_guesses(list(itertools.compress(sightings, whole)), stages.model.calibration.alone)
        sightings = [guess.sighting for guess in settled(guesses, 0)]

        owners = tracking.owners(near, sightings, found)
        for index, sighting in enumerate(sightings):
            if index not in owners:
                owners[index], box = len(near), np.array(sighting.box)
                near.append(Track(next(self._numbers), box, Seen(frame.time, frame.time, frame.time), box))
                self._tracks.append(near[-1])
            near[owners[index]].add(sighting, frame.sharpness, frame.time)
        tracking.join_views([near[index] for index in sorted(set(owners.values()))], stages.recognizer)
        for index in found.union(owners.values()):
            near[index].seen = dataclasses.replace(near[index].seen, last=frame.time)
        return near

    def _announce(self, track: Track) -> None:
        if track.guess and identity(track.guess.text) != track.announced:
            track.announced = identity(track.guess.text)
            self._updates.append(Update(track.number, self._time, track.word()))

    def _survey(self, pyramid: Pyramid, guesses: list[Guess], time: float) -> None:
        words = settled(guesses, TRACKED.cut)
        prices = self._stages.prices(pyramid, guesses, words, self._hints.currency)
        codes = find_barcodes(pyramid, from_quads([price.tag for price in prices]), [], self._stages.workers)
        places = [self._ledger.note_barcode(code, time) for code in codes]
        prices = with_barcodes(prices, codes)
        follow_tags(
            self._tags,
            [p if p.barcode is None else dataclasses.replace(p, barcode=places[p.barcode]) for p in prices],
            time,
        )
        self._flaws = flaws_of(pyramid, [word.confidence for word in words])
        self._ledger.flaws.update(self._flaws)

    def _forget(self, time: float) -> None:
        followed: Followed = [*self._tracks, *self._tags]
        gone = set(itertools.compress(followed, ~self._within(as_boxes(each.box for each in followed), FORGOTTEN)))
        gone |= {track for track in self._tracks if time - track.seen.last > (PATIENCE if track.guess else FLEETING)}
        self._retire(gone | {tag for tag in self._tags if time - tag.last > PATIENCE})
        if self._ledger.shot.is_full:
            tag_views = {seen for tag in self._tags for _, seen in tag.best.values()}
            self._ledger.close_shot({track.seen.best for track in self._tracks} | tag_views | {time})

    def _retire(self, gone: set[Track | FollowedTag]) -> None:
        for track in self._tracks:
            if track in gone and track.guess:
                self._announce(track)
                self._ledger.shot.words.append(track.word())
        self._ledger.shot.prices += [tag.price() for tag in self._tags if tag in gone]
        self._tracks = [track for track in self._tracks if track not in gone]
        self._tags = [tag for tag in self._tags if tag not in gone]
