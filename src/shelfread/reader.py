"""The reader: each stage from a picture to its reading, top to bottom."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from shelfread.assembly import assembled
from shelfread.detect.proposals import READABLE, Proposals, detect
from shelfread.errors import PictureError
from shelfread.media.pictures import Source, load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.models.calibration import Calibration
from shelfread.models.networks import EMBEDDED, Network
from shelfread.options import Prior, is_video
from shelfread.video.stream import Stream
from shelfread.recognize.direction import look_either_way_up
from shelfread.recognize.guesses import Guess, crop_guess, doubtful, own_guesses, settled
from shelfread.recognize.sightings import Recognizer
from shelfread.recognize.lexicon import Lexicon
from shelfread.recognize.pattern import Pattern
from shelfread.recognize.vocabulary import Vocabulary
from shelfread.repetition.fusion import fuse
from shelfread.repetition.groups import clustered, copies
from shelfread.detect.saliency import Saliency
from shelfread.repetition.paper.features import extract
from shelfread.repetition.paper.ranking import SINGLETON, rank
from shelfread.repetition.paper.settings import PaperSettings
from shelfread.repetition.recovery import recover
from shelfread.results import Failure, Price, Reading
from shelfread.hints import Hints
from shelfread.shelf.catalog import Catalog
from shelfread.shelf.figures import find_figures
from shelfread.shelf.prices import find_tags, prices_of
from shelfread.shelf.survey import surveyed
from shelfread.workers import Workers


class Reader:
    """Reads pictures. Make one and keep it: it is safe to share between threads.

    Args:
        model: a folder that `shelfread train export` wrote; by default, the embedded weights.
        prior: "fast" reads the copies of a word jointly; "paper" finds boxes as Xiong and Grauman published it;
            "off" reads each word alone.
        threads: at most this many; by default, every CPU that the process may use.
        paper: the constants of the "paper" prior; by default, the published ones.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, prior: Prior | str = Prior.FAST, threads: int | None = None, *, paper: PaperSettings | None = None
    ) -> None:
        folder = EMBEDDED if model is None else Path(model)
        self.prior, self.workers, self.paper = Prior(prior), Workers(threads), paper or PaperSettings()
        self.detector, network = self.workers.map(Network, [folder / "detector.onnx", folder / "recognizer.onnx"])
        self.recognizer = Recognizer(network, self.workers)
        self.calibration = Calibration.load(folder / "calibration.json")

    def read(
        self,
        source: Source,
        *,
        lexicon: Lexicon | None = None,
        pattern: Pattern | str | None = None,
        strict: bool = False,
        catalog: Catalog | None = None,
        currency: str | None = None,
    ) -> Reading:
        """Reads a path, the bytes of a file, a PIL image or an RGB array. Raises PictureError if it is no picture.

        A path may name a video. One that breaks off gives the words before that, and `Reading.error`.

        Args:
            lexicon: words to prefer. A clear word that is not listed stays as read.
            pattern: a regular expression for words to prefer.
            strict: give only words that are listed or that match.
            catalog: products to match; its words are preferred too.
            currency: the code, such as "NOK", for tags that show none or an ambiguous sign.
        """
        hints = Hints(lexicon, pattern, strict, catalog, currency)
        if is_video(source):
            from shelfread.media.video import file_frames

            assert isinstance(source, str | os.PathLike)
            return Stream(self, hints, os.fspath(source)).read(file_frames(source))
        picture = load_picture(source)
        pyramid = Pyramid(picture.pixels)
        guesses, cut = self.guesses(pyramid)
        expected = hints.applied(guesses, self.recognizer)
        words = settled(expected, cut)
        groups = copies(words) if self.prior is Prior.FAST else clustered(words)
        reading = assembled(picture, self.calibration.name, words, groups, self.recognizer, doubtful(expected, words, cut))
        prices = self.prices(pyramid, guesses, settled(guesses, cut) if strict else words, hints.currency)
        return surveyed(reading, prices, pyramid, catalog, self.workers)

    def prices(self, pyramid: Pyramid, guesses: list[Guess], words: list[Guess], currency: str | None) -> list[Price]:
        tags = find_tags(find_figures(guesses, pyramid, self.recognizer), words, pyramid, currency)
        return prices_of(tags, words, self.calibration.price, currency)

    def read_word(
        self, source: Source, *, lexicon: Lexicon | None = None, pattern: Pattern | str | None = None, strict: bool = False
    ) -> Reading:
        """Reads a picture that is cut to one word or one short line. The reading has one word, or none."""
        known = Vocabulary(lexicon, pattern, strict)
        picture = load_picture(source)
        guess = crop_guess(self.recognizer.look_at_crop(Pyramid(picture.pixels)), self.calibration.crop)
        return assembled(picture, self.calibration.name, known.applied_to_crop(guess, self.recognizer), [], self.recognizer)

    def read_many(
        self,
        sources: Iterable[Source],
        *,
        lexicon: Lexicon | None = None,
        pattern: Pattern | str | None = None,
        strict: bool = False,
        catalog: Catalog | None = None,
        currency: str | None = None,
    ) -> Iterator[Reading | Failure]:
        """Reads several pictures at a time, and yields them in order. One that cannot be read gives a Failure."""
        read = functools.partial(self.read, lexicon=lexicon, pattern=pattern, strict=strict, catalog=catalog, currency=currency)
        return self.workers.stream(functools.partial(attempt, read), sources)

    def stream(
        self,
        *,
        lexicon: Lexicon | None = None,
        pattern: Pattern | str | None = None,
        strict: bool = False,
        catalog: Catalog | None = None,
        currency: str | None = None,
    ) -> Stream:
        """For frames from a camera of your own."""
        return Stream(self, Hints(lexicon, pattern, strict, catalog, currency))

    def guesses(self, pyramid: Pyramid) -> tuple[list[Guess], float]:
        """Every guess, however doubtful, and the confidence from which one should be kept."""
        proposals = detect(self.detector, pyramid, self.workers)
        if self.prior is Prior.PAPER:
            return self.paper_guesses(pyramid, proposals), self.calibration.alone.cut
        guesses = self.own_guesses(pyramid, proposals)
        if self.prior is Prior.OFF:
            return guesses, self.calibration.alone.cut
        return self.joint_guesses(pyramid, proposals, guesses), self.calibration.joint.cut

    def own_guesses(self, pyramid: Pyramid, proposals: Proposals) -> list[Guess]:
        strong = proposals[proposals.core > READABLE]
        return own_guesses(look_either_way_up(self.recognizer, pyramid, strong.boxes, strong.core), self.calibration.alone)

    def joint_guesses(self, pyramid: Pyramid, proposals: Proposals, guesses: list[Guess]) -> list[Guess]:
        return fuse(self.with_recovered(pyramid, proposals, guesses), self.recognizer, self.calibration)

    def with_recovered(self, pyramid: Pyramid, proposals: Proposals, guesses: list[Guess]) -> list[Guess]:
        found = recover(settled(guesses, 0), proposals.boxes[proposals.core <= READABLE], pyramid, self.recognizer)
        return guesses + own_guesses(found, self.calibration.alone)

    def paper_guesses(self, pyramid: Pyramid, proposals: Proposals) -> list[Guess]:
        """The paper stops at boxes, so each of them is read alone."""
        features = extract(pyramid, self.paper.visual_words, self.workers)
        saliency = Saliency(proposals, pyramid.width, pyramid.height)
        ranking = rank(proposals.boxes, saliency.summed, features, self.paper, self.workers)
        sightings = look_either_way_up(self.recognizer, pyramid, ranking.boxes, proposals.core[ranking.origins])
        for sighting in sightings:
            sighting.cluster = None if (label := int(ranking.clusters[sighting.origin])) == SINGLETON else label
        return own_guesses(sightings, self.calibration.alone)


def attempt(read: Callable[[Source], Reading], source: Source) -> Reading | Failure:
    try:
        return read(source)
    except PictureError as error:
        return Failure(error.source, error.cause)
