"""Runs the recognizer over boxes, and splits what it sees into words."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shelfread.geometry import Box, Pairs, grown, members, part_of, ranges
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import Alphabet, plain
from shelfread.recognize.crops import CROP_HEIGHT, MARGINS, crop_width
from shelfread.recognize.ctc import best_path, log_likelihoods
from shelfread.workers import Workers

BATCH_COLUMNS = 1024  # enough to hide each call's overhead, few enough to stay in the cache
SIGNS = frozenset("&%$€£¥¢")  # these are words even with no letter or digit beside them
SPACE_CHANCE = 0.4
# Of a lone crop, which may be cut tightly or loosely: the two margins, and the stretch.
FRAMINGS = (0.0, 0.0, 1.15), (0.1, 0.08, 1.0), (0.05, 0.04, 1.45), (0.0, -0.05, 1.7)


@dataclass(slots=True, eq=False)
class Sighting:
    """One look at one word. Several may show the same word, from other scales or with other margins."""

    box: Box
    text: str  # along the posterior's best path
    key: str  # the text in plain form
    posterior: np.ndarray
    folded: np.ndarray  # the posterior over the plain alphabet
    crop: np.ndarray
    origin: int  # which of the boxes read together it came from
    joined: bool  # whether that box held other words too
    core: float = 0.0  # the detector's score; 0 where it proposed nothing
    fit: float = 0.0  # the log likelihood of the key
    expected: str | None = None  # the key of a word elsewhere that predicts this place
    resemblance: float = 0.0  # to that word
    cluster: int | None = None  # under the published prior, if it repeats
    other_views: tuple[np.ndarray, ...] = ()  # more folded posteriors of the same box


class Recognizer:
    def __init__(
        self,
        posteriors_of: Callable[[np.ndarray], np.ndarray],
        alphabet: Alphabet,
        workers: Workers,
        crop_height: int = CROP_HEIGHT,
        batch_scale: int = 1,
    ) -> None:
        self.posteriors_of, self.alphabet, self.workers = posteriors_of, alphabet, workers
        self.crop_height, self.batch_columns = crop_height, BATCH_COLUMNS * batch_scale

    def _cut(self, pyramid: Pyramid, frame: Box, width: int) -> np.ndarray:
        return pyramid.cut(frame, width * self.crop_height // CROP_HEIGHT, self.crop_height)

    def look(self, pyramid: Pyramid, boxes: np.ndarray, core: np.ndarray) -> list[Sighting]:
        """The words in the boxes; `core` is the detector's score for each box."""
        sightings = self._run(pyramid, boxes, 1.0, self._words)
        for sighting in sightings:
            sighting.core = float(core[sighting.origin])
        return self._fitted(sightings)

    def look_whole(self, pyramid: Pyramid, boxes: np.ndarray, stretch: float) -> list[Sighting]:
        """One sighting of each box, however many words it holds."""
        return self._fitted(self._run(pyramid, boxes, stretch, lambda *view: [self._whole(*view)]))

    def _run(
        self, pyramid: Pyramid, boxes: np.ndarray, stretch: float, sighted: Callable[..., list[Sighting]]
    ) -> list[Sighting]:
        frames = grown(boxes, *MARGINS).tolist()
        widths = [crop_width(frame, stretch) for frame in frames]
        batches = [
            batch.tolist()
            for alike in sorted(members(widths), key=lambda alike: -widths[alike[0]])
            for batch in np.array_split(alike, min(len(alike), -(-len(alike) * widths[alike[0]] // self.batch_columns)))
        ]

        def read(batch: list[int]) -> list[Sighting]:
            crops = np.stack([self._cut(pyramid, frames[index], widths[index]) for index in batch])
            posteriors = self.posteriors_of(crops)
            views = zip(batch, crops, posteriors, self.alphabet.fold(posteriors), strict=True)
            return [word for index, *view in views for word in sighted(index, boxes[index], frames[index], *view)]

        return [sighting for found in self.workers.map(read, batches) for sighting in found]

    def look_at_crop(self, pyramid: Pyramid) -> Sighting:
        """A picture that is one word, or one short line, as a whole. Several framings of it are read, and agree."""
        width, height = float(pyramid.width), float(pyramid.height)
        quarter_turns = (0, 2, 1, 3) if height > 1.5 * width else (0, 2)
        best = self._framed(pyramid, (width / 2, height / 2, width, height, 0.0))
        for turns in quarter_turns[1:] if best.fit < -0.5 or len(quarter_turns) > 2 else ():
            sides = (height, width) if turns % 2 else (width, height)
            turned = self._framed(pyramid, (width / 2, height / 2, *sides, turns * np.pi / 2))
            if len(turned.key) * np.exp(turned.fit) > len(best.key) * np.exp(best.fit / 3) + 1:
                best = turned
        return best

    def _framed(self, pyramid: Pyramid, box: Box) -> Sighting:
        views = []
        for sides, top_and_bottom, stretch in FRAMINGS:
            frame = grown(np.array(box), sides, top_and_bottom).tolist()
            crop = self._cut(pyramid, frame, crop_width(frame, stretch))
            posterior = self.posteriors_of(crop[None])[0]
            views.append(self._whole(0, np.array(box), frame, crop, posterior, self.alphabet.fold(posterior)))
        for view in views:
            view.other_views = tuple(other.folded for other in views if other is not view)
        return max(self._fitted(views), key=lambda view: (bool(view.key), view.fit))

    def fits(self, sightings: Sequence[Sighting], keys: Sequence[str], pairs: Pairs | None = None) -> np.ndarray:
        """The log likelihood of keys[j] for sightings[i], for each (i, j) of `pairs`; by default, side by side.

        It is the mean over the views of a sighting that has several.
        """
        i, j = pairs or (np.arange(len(keys)),) * 2
        used, j = np.unique(j, return_inverse=True)
        counts = np.array([1 + len(s.other_views) for s in sightings], int)
        pair, view = ranges(counts[i])
        fits = log_likelihoods(
            [posterior for s in sightings for posterior in (s.folded, *s.other_views)],
            [self.alphabet.plain.label(keys[index]) for index in used.tolist()],
            ((np.cumsum(counts) - counts)[i[pair]] + view, j[pair]),
        )
        return np.bincount(pair, fits, len(i)) / counts[i]

    def exact_fits(self, sightings: Sequence[Sighting], texts: Sequence[str]) -> np.ndarray:
        """The log likelihood of each text for its sighting, case, accents and punctuation included."""
        places = {sighting: place for place, sighting in enumerate(dict.fromkeys(sightings))}
        pairs = np.array([places[sighting] for sighting in sightings], int), np.arange(len(texts))
        return log_likelihoods([s.posterior for s in places], [self.alphabet.label(text) for text in texts], pairs)

    def _fitted(self, sightings: list[Sighting]) -> list[Sighting]:
        for sighting, fit in zip(sightings, self.fits(sightings, [s.key for s in sightings]).tolist(), strict=True):
            sighting.fit = fit
        signs = [s for s in sightings if not s.key]
        exact = self.exact_fits(signs, [s.text for s in signs])
        for sighting, fit in zip(signs, exact.tolist(), strict=True):
            sighting.fit = fit
        return sightings

    def _whole(
        self, origin: int, box: np.ndarray, frame: Box, crop: np.ndarray, posterior: np.ndarray, folded: np.ndarray
    ) -> Sighting:
        text = " ".join(self.alphabet.text(best_path(posterior)[0]).split())
        return Sighting(tuple(box.tolist()), text, plain(text), posterior, folded, crop, origin, False)

    def _words(
        self, origin: int, box: np.ndarray, frame: Box, crop: np.ndarray, posterior: np.ndarray, folded: np.ndarray
    ) -> list[Sighting]:
        """Splits one box at the steps that show a space."""
        steps, space = len(posterior), self.alphabet.class_of[" "]
        label, starts = best_path(posterior)
        chance = posterior[:, space]
        edges = [-1, *np.flatnonzero((chance > SPACE_CHANCE) | (posterior.argmax(1) == space)).tolist(), steps]
        pieces: list[tuple[int, int, str]] = []
        slash = None  # of "4.98 / kg", which goes with the unit
        for before, after in itertools.pairwise(edges):
            text = self.alphabet.text([c for c, step in zip(label, starts, strict=True) if before < step < after])
            if plain(text) or (text and SIGNS.issuperset(text)):
                pieces.append((before + 1, after, text) if slash is None else (slash, after, f"/{text}"))
            elif text == "=" and pieces:
                pieces[-1] = pieces[-1][0], after, pieces[-1][2] + text
            slash = before + 1 if text == "/" else None if text else slash
        columns, half = crop.shape[1] // steps, float(box[2]) / 2

        def offset(step: int) -> float:
            return min(max(frame[2] * (step / steps - 0.5), -half), half)

        return [
            Sighting(
                part_of(frame, offset(start), offset(stop), float(box[3])),
                text,
                plain(text),
                posterior[start:stop],
                folded[start:stop],
                crop[:, start * columns : stop * columns],
                origin,
                len(pieces) > 1,
            )
            for start, stop, text in pieces
        ]
