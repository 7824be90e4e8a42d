"""Reads frames as they come, and gives each word once."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from shelfread.detect.proposals import READABLE
from shelfread.errors import PictureError
from shelfread.geometry import bounds, from_quads, grown, members, quads_of
from shelfread.hints import Hints
from shelfread.media.pictures import Source, load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.options import Prior
from shelfread.recognize.alphabet import identity
from shelfread.recognize.alternatives import alternatives
from shelfread.recognize.direction import look_either_way_up
from shelfread.recognize.guesses import Guess, own_guesses, settled
from shelfread.results import Barcode, Flaw, Group, Price, Product, Reading, Seen, Update, Word
from shelfread.shelf.barcodes import find_barcodes
from shelfread.shelf.quality import flaws_of
from shelfread.shelf.survey import with_barcodes
from shelfread.stages import Stages
from shelfread.video import tracks as tracking
from shelfread.video.motion import Camera, Keyframe, moved
from shelfread.video.shots import FollowedTag, Shot, follow_tags
from shelfread.video.tracks import TRACKED, Track, boxes_in

EDGE = 0.25  # a box within this many of its heights of the frame's edge may be cut short
NEAR, FORGOTTEN = 0.25, 2.0  # frames beyond the edge: words this near still vouch for copies; this far, they are final
PATIENCE = 30.0  # seconds for which a word is remembered unseen
FLEETING = 3.0  # the same for one that was only ever doubtful
SURE = 0.75  # a word is announced from this confidence, and otherwise when it is final
ENLARGED_EVERY = 0.5  # seconds between searches for the smallest print


class Stream:
    """Made by `Reader.stream`. Use each from one thread at a time."""

    def __init__(self, stages: Stages, hints: Hints, source: str | None = None) -> None:
        self._stages, self._hints, self.source = stages, hints, source
        self._camera, self._numbers, self._shot = Camera(), itertools.count(), Shot()
        self._tracks: list[Track] = []
        self._tags: list[FollowedTag] = []
        self._barcodes: dict[str, Barcode] = {}
        self._words: list[Word] = []
        self._prices: list[Price] = []
        self._products: list[Product] = []
        self._updates: list[Update] = []
        self._size, self._time, self._enlarged = (0, 0), -np.inf, -np.inf
        self._flaws: tuple[Flaw, ...] = ()
        self._flawed: dict[Flaw, int] = defaultdict(int)
        self.frames_read = 0

    def push(self, frame: Source, time: float) -> list[Update]:
        """Takes the next frame, an RGB array say, and its time in seconds. Gives the newly settled words."""
        pixels = load_picture(frame).pixels
        if not np.isfinite(time):
            raise ValueError(f"a frame's time must be a number of seconds, not {time}")
        self._time = max(round(time, 3), round(self._time + 0.001, 3))
        # A caller's camera may write its next frame into the same array.
        for keyframe in self._camera.watch(pixels.copy() if pixels is frame else pixels, self._time):
            self._read(keyframe)
        updates, self._updates = self._updates, []
        return updates

    def updates(self, frames: Iterable[tuple[Source, float]]) -> Iterator[Update]:
        """Pushes every frame and its time, and ends with the words that never grew sure."""
        for frame, time in frames:
            yield from self.push(frame, time)
        self._catch_up()
        self._end_shot()
        updates, self._updates = self._updates, []
        yield from updates

    def read(
        self,
        frames: Iterable[tuple[np.ndarray, float]],
        after_each: Callable[[np.ndarray, float, list[Update]], None] | None = None,
    ) -> Reading:
        """Pushes every frame. If they break off with a PictureError, the reading has what came before, and the error."""
        try:
            for frame, time in frames:
                updates = self.push(frame, time)
                if after_each:
                    after_each(frame, time, updates)
        except PictureError as error:
            if not self.frames_read:
                raise
            return dataclasses.replace(self.reading(), error=error.cause)
        return self.reading()

    def view(self) -> Reading:
        """The words and prices in the newest frame, at their places in it."""
        motion = self._camera.motion
        tracks = (
            []
            if motion is None
            else [track for track in self._tracks if track.guess and track.guess.confidence >= TRACKED.cut]
        )
        tags = [] if motion is None else self._tags
        motion = np.eye(3) if motion is None else motion
        boxes, digits = (
            moved(boxes_in(tracks), motion),
            moved(np.array([tag.box for tag in tags]).reshape(-1, 5), motion),
        )
        words = [
            dataclasses.replace(word_of(track), quad=quad, seen=None)
            for track, quad, shown in zip(tracks, quads_of(boxes), self._within(boxes, 0), strict=True)
            if shown
        ]
        prices = [
            dataclasses.replace(tag.price(), quad=quad, tag=quad, barcode=None, seen=None)
            for tag, quad, shown in zip(tags, quads_of(digits), self._within(digits, 0), strict=True)
            if shown
        ]
        return Reading(
            self.source,
            *self._size,
            self._stages.model.calibration.name,
            None,
            *grouped(words),
            tuple(prices),
            flaws=self._flaws,
        )

    def reading(self) -> Reading:
        """All that has been read, in the order of coming into view. More frames may follow."""
        self._catch_up()
        words, prices = (
            self._shot.words + final_words(self._tracks),
            self._shot.prices + [tag.price() for tag in self._tags],
        )
        products = self._products + self._products_of(dataclasses.replace(self._shot, words=words, prices=prices))
        flaws = tuple(flaw for flaw, count in self._flawed.items() if 2 * count > self.frames_read)
        ordered = sorted(self._words + words, key=lambda word: (word.seen and word.seen.first, word.quad[0][1]))
        shelf = tuple(self._prices + prices), tuple(products), tuple(self._barcodes.values()), flaws
        return Reading(self.source, *self._size, self._stages.model.calibration.name, None, *grouped(ordered), *shelf)

    def _catch_up(self) -> None:
        for keyframe in self._camera.flush():
            self._read(keyframe)

    def _read(self, frame: Keyframe) -> None:
        if frame.motion is None:
            self._end_shot()
        else:
            for followed in (self._tracks, self._tags):
                for each, box in zip(
                    followed, moved(np.array([each.box for each in followed]).reshape(-1, 5), frame.motion), strict=True
                ):
                    each.box = box
        pyramid = Pyramid(frame.pixels)
        self._size, self.frames_read = (pyramid.width, pyramid.height), self.frames_read + 1
        self._shot.add_frame(frame.time, frame.motion)
        self._forget(frame.time)
        self._look(pyramid, frame)
        guesses = self._judge(frame.time)
        self._survey(pyramid, guesses, frame.time)

    def _within(self, boxes: np.ndarray, margin: float) -> np.ndarray:
        return (np.abs(boxes[:, :2] / np.maximum(self._size, 1) - 0.5) < 0.5 + margin).all(1)

    def _whole(self, boxes: np.ndarray) -> np.ndarray:
        extents = bounds(grown(boxes, EDGE, -0.1))
        return (extents[:, :2] > 0).all(1) & (extents[:, 2:] < self._size).all(1)

    def _look(self, pyramid: Pyramid, frame: Keyframe) -> None:
        """Detects, and reads what is new or seen better."""
        stages, enlarge = self._stages, frame.time - self._enlarged >= ENLARGED_EVERY or frame.motion is None
        self._enlarged = frame.time if enlarge else self._enlarged
        proposals = stages.detect(pyramid, enlarge)
        proposals = proposals[proposals.core > READABLE]
        near = list(itertools.compress(self._tracks, self._within(boxes_in(self._tracks), NEAR)))
        tracking.anchor(near, proposals.boxes)
        wanted, found = tracking.unread(near, proposals.boxes, frame.sharpness)
        proposals = proposals[wanted]
        sightings = look_either_way_up(stages.recognizer, pyramid, proposals.boxes, proposals.core)
        sightings = list(
            itertools.compress(sightings, self._whole(np.array([s.box for s in sightings]).reshape(-1, 5)))
        )
        sightings = [guess.sighting for guess in settled(own_guesses(sightings, stages.model.calibration.alone), 0)]

        owners, changed = tracking.owners(near, sightings), {}
        for index, sighting in enumerate(sightings):
            if index not in owners:
                owners[index], box = len(near), np.array(sighting.box)
                near.append(Track(next(self._numbers), box, Seen(frame.time, frame.time, frame.time), box))
                self._tracks.append(near[-1])
            changed[owners[index]] = near[owners[index]]
            near[owners[index]].add(sighting, frame.sharpness, frame.time)
        tracking.join_views(list(changed.values()), stages.recognizer)
        for index in found | changed.keys():
            near[index].seen = dataclasses.replace(near[index].seen, last=frame.time)

    def _judge(self, time: float) -> list[Guess]:
        """Applies the priors to the tracks, as to the words of a photo. Gives those in view, however doubtful."""
        stages = self._stages
        near = list(itertools.compress(self._tracks, self._within(boxes_in(self._tracks), NEAR)))
        sightings = [
            dataclasses.replace(t.sighting, box=tuple(t.box.tolist()), origin=i)
            for i, t in enumerate(near)
            if t.sighting
        ]
        guesses = own_guesses(sightings, stages.model.calibration.alone)
        if stages.prior is not Prior.OFF:
            guesses = stages.fuse(guesses)
        chances = TRACKED.chances(tracking.history([near[guess.sighting.origin] for guess in guesses], guesses))
        guesses = [
            Guess(guess.sighting, guess.text, chance) for guess, chance in zip(guesses, chances.tolist(), strict=True)
        ]
        words = settled(self._hints.applied(guesses, stages.recognizer), TRACKED.cut)
        in_view = self._within(boxes_in(near), 0)
        # A track out of view keeps its verdict: its rivals may have left before it.
        verdicts: list[Guess | None] = [
            None if shown else track.guess for track, shown in zip(near, in_view, strict=True)
        ]
        words = [word for word in words if in_view[word.sighting.origin]]
        for parts in members([word.sighting.origin for word in words]):  # a lexicon may split a track into a phrase
            first = words[parts[0]]
            verdicts[first.sighting.origin] = Guess(
                sightings[first.sighting.origin], " ".join(words[i].text for i in parts), first.confidence
            )
        changed = [
            (t, new)
            for t, new in zip(near, verdicts, strict=True)
            if new and (not t.guess or abs(t.guess.confidence - new.confidence) > 0.05 or t.guess.text != new.text)
        ]
        for (track, _), others in zip(
            changed, alternatives([guess for _, guess in changed], stages.recognizer), strict=True
        ):
            track.alternatives = others
        for track, verdict in zip(near, verdicts, strict=True):
            track.guess = verdict
            if verdict and verdict.confidence >= SURE:
                self._announce(track, time)
        return [
            guess
            for guess in guesses
            if in_view[guess.sighting.origin] and near[guess.sighting.origin].seen.last == time
        ]

    def _announce(self, track: Track, time: float) -> None:
        if track.guess and identity(track.guess.text) != track.announced:
            track.announced = identity(track.guess.text)
            self._updates.append(Update(track.number, time, word_of(track)))

    def _survey(self, pyramid: Pyramid, guesses: list[Guess], time: float) -> None:
        words = settled(guesses, TRACKED.cut)
        prices = self._stages.prices(pyramid, guesses, words, self._hints.currency)
        codes = find_barcodes(pyramid, from_quads([price.tag for price in prices]), [], self._stages.workers)
        for code in codes:
            first = self._barcodes.setdefault(code.text, dataclasses.replace(code, seen=Seen(time, time, time)))
            self._barcodes[code.text] = dataclasses.replace(
                first, seen=first.seen and dataclasses.replace(first.seen, last=time)
            )
        places = [list(self._barcodes).index(code.text) for code in codes]
        prices = [
            p if p.barcode is None else dataclasses.replace(p, barcode=places[p.barcode])
            for p in with_barcodes(prices, codes)
        ]
        follow_tags(self._tags, prices, time)
        self._flaws = flaws_of(pyramid, [word.confidence for word in words])
        for flaw in self._flaws:
            self._flawed[flaw] += 1

    def _forget(self, time: float) -> None:
        def remembered(near: bool, last: float, patience: float) -> bool:
            return near and time - last < patience

        kept = [
            remembered(near, track.seen.last, PATIENCE if track.guess else FLEETING)
            for track, near in zip(self._tracks, self._within(boxes_in(self._tracks), FORGOTTEN), strict=True)
        ]
        near_tags = self._within(np.array([tag.box for tag in self._tags]).reshape(-1, 5), FORGOTTEN)
        self._retire(
            kept, [remembered(near, tag.last, PATIENCE) for tag, near in zip(self._tags, near_tags, strict=True)]
        )
        if self._shot.is_full:
            # The words still followed pass to a new map, which starts from this frame.
            to_now = np.linalg.inv(self._shot.to_map[time])
            needed = (
                {track.seen.best for track in self._tracks}
                | {t for tag in self._tags for _, t in tag.best.values()}
                | {time}
            )
            self._close_shot(Shot({t: to_now @ matrix for t, matrix in self._shot.to_map.items() if t in needed}))

    def _retire(self, kept_tracks: list[bool], kept_tags: list[bool]) -> None:
        gone = [track for track, kept in zip(self._tracks, kept_tracks, strict=True) if not kept]
        for track in gone:
            self._announce(track, self._time)
        self._shot.words += final_words(gone)
        self._shot.prices += [tag.price() for tag, kept in zip(self._tags, kept_tags, strict=True) if not kept]
        self._tracks, self._tags = (
            list(itertools.compress(self._tracks, kept_tracks)),
            list(itertools.compress(self._tags, kept_tags)),
        )

    def _end_shot(self) -> None:
        self._retire([False] * len(self._tracks), [False] * len(self._tags))
        self._close_shot(Shot())

    def _close_shot(self, following: Shot) -> None:
        self._products += self._products_of(self._shot)
        self._words += self._shot.words
        self._prices += self._shot.prices
        self._shot = following

    def _products_of(self, shot: Shot) -> list[Product]:
        found = shot.products(list(self._barcodes.values()), self._hints.catalog, self._size) if shot.words else []
        return [p if p.price is None else dataclasses.replace(p, price=p.price + len(self._prices)) for p in found]


def word_of(track: Track) -> Word:
    assert track.guess is not None
    return Word(
        track.guess.text,
        quads_of(track.best_box[None])[0],
        round(track.guess.confidence, 3),
        None,
        track.alternatives,
        track.seen,
    )


def final_words(tracks: Iterable[Track]) -> list[Word]:
    return [word_of(track) for track in tracks if track.guess]


def grouped(words: list[Word]) -> tuple[tuple[Word, ...], tuple[Group, ...]]:
    """Sizes and colours change from frame to frame, so in a video the copies of a word are those with its text."""
    alike = [group for group in members([identity(word.text) for word in words]) if len(group) > 1]
    group_of = {index: number for number, group in enumerate(alike) for index in group}
    groups = tuple(
        Group(words[max(group, key=lambda index: words[index].confidence)].text, len(group)) for group in alike
    )
    return tuple(dataclasses.replace(word, group=group_of.get(index)) for index, word in enumerate(words)), groups
