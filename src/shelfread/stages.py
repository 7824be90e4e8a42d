"""Each stage from a picture to its reading, top to bottom."""

from dataclasses import dataclass

from shelfread.assembly import assembled
from shelfread.detect.proposals import Proposals
from shelfread.detect.saliency import Saliency
from shelfread.hints import Hints
from shelfread.media.pictures import Picture
from shelfread.media.pyramid import Pyramid
from shelfread.models.loading import Model
from shelfread.options import Prior
from shelfread.recognize.advice import advised
from shelfread.recognize.direction import look_either_way_up
from shelfread.recognize.guesses import Guess, doubtful, own_guesses, settled, uncluttered
from shelfread.recognize.sightings import Recognizer
from shelfread.repetition.fusion import fuse
from shelfread.repetition.groups import clustered, copies
from shelfread.repetition.paper.features import extract
from shelfread.repetition.paper.ranking import SINGLETON, rank
from shelfread.repetition.paper.settings import PaperSettings
from shelfread.repetition.recovery import recover
from shelfread.results import Price, Reading
from shelfread.shelf.figures import find_figures
from shelfread.shelf.prices import Tags, find_tags, prices_of, with_units
from shelfread.shelf.survey import surveyed
from shelfread.workers import Workers


@dataclass(frozen=True)
class Stages:
    """For one picture or video."""

    model: Model
    recognizer: Recognizer
    prior: Prior
    paper: PaperSettings
    workers: Workers

    def read(self, picture: Picture, hints: Hints) -> Reading:
        pyramid = Pyramid(picture.pixels)
        guesses, cut = self.guesses(pyramid)
        expected = hints.applied(guesses, self.recognizer)
        words = settled(expected, cut)

        def assemble() -> Reading:
            groups = copies(words) if self.prior is Prior.FAST else clustered(words)
            name = self.model.calibration.name
            return assembled(picture, name, words, groups, self.recognizer, doubtful(expected, words, cut))

        context = settled(guesses, cut) if hints.strict else words
        prices, reading = self.workers.both(lambda: self.prices(pyramid, guesses, context, hints.currency), assemble)
        return surveyed(reading, prices, pyramid, hints.catalog, self.workers)

    def guesses(self, pyramid: Pyramid) -> tuple[list[Guess], float]:
        """Every guess, however doubtful, and the confidence from which one should be kept."""
        proposals, cut = self.detect(pyramid), self.model.calibration.alone.cut
        guesses = (
            self.paper_guesses(pyramid, proposals)
            if self.prior is Prior.PAPER
            else self.own_guesses(pyramid, proposals)
        )
        if self.prior is Prior.FAST:
            guesses, cut = self.fuse(self.with_recovered(pyramid, proposals, guesses)), self.model.calibration.joint.cut
        return advised(guesses, self.model.adviser(), pyramid) if self.model.adviser else guesses, cut

    def detect(self, pyramid: Pyramid, enlarge: bool = True) -> Proposals:
        return self.model.detect(pyramid, self.workers, enlarge)

    def own_guesses(self, pyramid: Pyramid, proposals: Proposals) -> list[Guess]:
        strong = proposals[proposals.readable]
        sightings = look_either_way_up(self.recognizer, pyramid, strong.boxes, strong.core)
        return uncluttered(own_guesses(sightings, self.model.calibration.alone))

    def with_recovered(self, pyramid: Pyramid, proposals: Proposals, guesses: list[Guess]) -> list[Guess]:
        found = recover(settled(guesses, 0), proposals.boxes[~proposals.readable], pyramid, self.recognizer)
        return guesses + own_guesses(found, self.model.calibration.alone)

    def fuse(self, guesses: list[Guess]) -> list[Guess]:
        return fuse(guesses, self.recognizer, self.model.calibration)

    def paper_guesses(self, pyramid: Pyramid, proposals: Proposals) -> list[Guess]:
        """The paper stops at boxes, so each of them is read alone."""
        features = extract(pyramid, self.paper.visual_words, self.workers)
        saliency = Saliency(proposals, pyramid.width, pyramid.height)
        ranking = rank(proposals.boxes, saliency.summed, features, self.paper, self.workers)
        sightings = look_either_way_up(self.recognizer, pyramid, ranking.boxes, proposals.core[ranking.origins])
        for sighting in sightings:
            sighting.cluster = None if (label := int(ranking.clusters[sighting.origin])) == SINGLETON else label
        return own_guesses(sightings, self.model.calibration.alone)

    def prices(self, pyramid: Pyramid, guesses: list[Guess], words: list[Guess], currency: str | None) -> list[Price]:
        return prices_of(self.tags(pyramid, guesses, words, currency), words, self.model.calibration.price, currency)

    def tags(self, pyramid: Pyramid, guesses: list[Guess], words: list[Guess], currency: str | None) -> Tags:
        return find_tags(find_figures(guesses, pyramid, self.recognizer), with_units(words, guesses), pyramid, currency)
