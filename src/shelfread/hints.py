"""What one call knows in advance about its pictures."""

from dataclasses import dataclass

from shelfread.recognize.guesses import Guess
from shelfread.recognize.lexicon import Lexicon
from shelfread.recognize.pattern import Pattern
from shelfread.recognize.sightings import Recognizer
from shelfread.recognize.vocabulary import Vocabulary
from shelfread.shelf.catalog import Catalog
from shelfread.shelf.currencies import checked_code


@dataclass
class Hints:
    """The keywords of `Reader.read`, as one value."""

    lexicon: Lexicon | None = None
    pattern: Pattern | str | None = None
    strict: bool = False
    catalog: Catalog | None = None
    currency: str | None = None

    def __post_init__(self) -> None:
        if self.catalog is not None and not isinstance(self.catalog, Catalog):
            raise TypeError("catalog must be a Catalog: Catalog(names) or Catalog.load(path)")
        self.currency = checked_code(self.currency)
        self._vocabularies = (
            Vocabulary(None if self.catalog is None else self.catalog.lexicon, None, False),
            Vocabulary(self.lexicon, self.pattern, self.strict),
        )

    def applied(self, guesses: list[Guess], recognizer: Recognizer) -> list[Guess]:
        for vocabulary in self._vocabularies:
            guesses = vocabulary.applied(guesses, recognizer)
        return guesses
