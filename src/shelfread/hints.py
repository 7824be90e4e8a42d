"""What one call knows in advance about its pictures."""

from shelfread.recognize.guesses import Guess
from shelfread.recognize.lexicon import Lexicon
from shelfread.recognize.pattern import Pattern
from shelfread.recognize.sightings import Recognizer
from shelfread.recognize.vocabulary import Vocabulary
from shelfread.shelf.catalog import Catalog
from shelfread.shelf.currencies import checked_code


class Hints:
    def __init__(
        self, lexicon: Lexicon | None, pattern: Pattern | str | None, strict: bool, catalog: Catalog | None, currency: str | None
    ) -> None:
        if catalog is not None and not isinstance(catalog, Catalog):
            raise TypeError("catalog must be a Catalog: Catalog(names) or Catalog.load(path)")
        self.catalog, self.currency = catalog, checked_code(currency)
        self._vocabularies = [Vocabulary(catalog and catalog.lexicon, None, False), Vocabulary(lexicon, pattern, strict)]

    def applied(self, guesses: list[Guess], recognizer: Recognizer) -> list[Guess]:
        for vocabulary in self._vocabularies:
            guesses = vocabulary.applied(guesses, recognizer)
        return guesses
