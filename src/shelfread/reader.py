"""The reader: the library's front door."""

import functools
import os
from collections.abc import Iterable, Iterator

from shelfread.assembly import assembled
from shelfread.hints import Hints
from shelfread.media.pictures import Source, load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.models.loading import load_model
from shelfread.options import Device, Prior, is_video
from shelfread.recognize.guesses import crop_guess
from shelfread.recognize.lexicon import Lexicon
from shelfread.recognize.pattern import Pattern
from shelfread.recognize.vocabulary import Vocabulary
from shelfread.repetition.paper.settings import PaperSettings
from shelfread.results import Failure, Reading, attempt
from shelfread.shelf.catalog import Catalog
from shelfread.stages import Stages
from shelfread.video.stream import Stream
from shelfread.workers import Workers


class Reader:
    """Reads pictures and videos. Make one and keep it: it is safe to share between threads.

    Args:
        model: a folder of weights, or a name such as "PP-OCRv6_small"; by default, the embedded weights.
        prior: "fast" reads the copies of a word jointly; "paper" finds boxes as Xiong and Grauman published it;
            "off" reads each word alone.
        threads: at most this many; by default, every CPU that the process may use.
        device: "cpu", "cuda", or "auto" for a GPU where the model gains from one.
        paper: the constants of the "paper" prior; by default, the published ones.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        prior: Prior | str = Prior.FAST,
        threads: int | None = None,
        device: Device | str = Device.AUTO,
        *,
        paper: PaperSettings | None = None,
    ) -> None:
        self.prior, self.workers, self.paper = Prior(prior), Workers(threads), paper or PaperSettings()
        self.model = load_model(model, Device(device), self.workers)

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
        return self.read_with(source, Hints(lexicon, pattern, strict, catalog, currency))

    def read_with(self, source: Source, hints: Hints) -> Reading:
        if isinstance(source, str | os.PathLike) and is_video(source):
            from shelfread.media.video import file_frames

            return Stream(self.stages(), hints, os.fspath(source)).read(file_frames(source))
        return self.stages().read(load_picture(source), hints).shown_on(source)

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
        if isinstance(sources, str | bytes | os.PathLike):
            raise TypeError("read_many takes a list of sources; read takes one")
        read = functools.partial(self.read_with, hints=Hints(lexicon, pattern, strict, catalog, currency))
        return self.workers.stream(functools.partial(attempt, read), sources)

    def read_word(
        self,
        source: Source,
        *,
        lexicon: Lexicon | None = None,
        pattern: Pattern | str | None = None,
        strict: bool = False,
    ) -> Reading:
        """Reads a picture that is cut to one word or one short line. The reading has one word, or none."""
        known, recognizer, calibration = (
            Vocabulary(lexicon, pattern, strict),
            self.model.recognizer(),
            self.model.calibration,
        )
        picture = load_picture(source)
        guess = crop_guess(recognizer.look_at_crop(Pyramid(picture.pixels)), calibration.crop)
        return assembled(picture, calibration.name, known.applied_to_crop(guess, recognizer), [], recognizer)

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
        return Stream(self.stages(), Hints(lexicon, pattern, strict, catalog, currency))

    def stages(self) -> Stages:
        return Stages(self.model, self.model.recognizer(), self.prior, self.paper, self.workers)
