"""What a video has shown so far, once it is final."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from shelfread.geometry import members
from shelfread.recognize.alphabet import identity
from shelfread.results import Barcode, Flaw, Group, Price, Product, Reading, Seen, Word
from shelfread.shelf.catalog import Catalog
from shelfread.video.shots import Shot


class Ledger:
    def __init__(self, catalog: Catalog | None) -> None:
        self.shot, self.size, self.frames = Shot(), (0, 0), 0
        self.flaws: Counter[Flaw] = Counter()
        self._catalog = catalog
        self._barcodes: dict[str, Barcode] = {}
        self._words: list[Word] = []
        self._prices: list[Price] = []
        self._products: list[Product] = []

    def note_barcode(self, code: Barcode, time: float) -> int:
        """Its place among the video's barcodes, which has each code once."""
        first = self._barcodes.get(code.text, code)
        seen = dataclasses.replace(first.seen, last=time) if first.seen else Seen(time, time, time)
        self._barcodes[code.text] = dataclasses.replace(first, seen=seen)
        return list(self._barcodes).index(code.text)

    def close_shot(self, carried: Collection[float] = ()) -> None:
        """The frames of the `carried` times pass to a new map, which starts from the last of them."""
        self._products += self._products_of(self.shot)
        self._words += self.shot.words
        self._prices += self.shot.prices
        to_last = np.linalg.inv(self.shot.to_map[max(carried)]) if carried else np.eye(3)
        self.shot = Shot({time: to_last @ self.shot.to_map[time] for time in sorted(carried)})

    def reading(self, empty: Reading, words: list[Word], prices: list[Price]) -> Reading:
        """With the words and prices that are still being followed."""
        shot = dataclasses.replace(self.shot, words=self.shot.words + words, prices=self.shot.prices + prices)
        ordered = sorted(self._words + shot.words, key=lambda word: (word.seen and word.seen.first, word.quad[0][1]))
        return dataclasses.replace(
            with_words(empty, ordered),
            prices=tuple(self._prices + shot.prices),
            products=tuple(self._products + self._products_of(shot)),
            barcodes=tuple(self._barcodes.values()),
            flaws=tuple(flaw for flaw, count in self.flaws.items() if 2 * count > self.frames),
        )

    def _products_of(self, shot: Shot) -> list[Product]:
        found = shot.products(list(self._barcodes.values()), self._catalog, self.size) if shot.words else []
        return [p if p.price is None else dataclasses.replace(p, price=p.price + len(self._prices)) for p in found]


def with_words(reading: Reading, words: Sequence[Word]) -> Reading:
    """Sizes and colours change from frame to frame, so in a video the copies of a word are those with its text."""
    alike = [group for group in members([identity(word.text) for word in words]) if len(group) > 1]
    group_of = {index: number for number, group in enumerate(alike) for index in group}
    surest = [max((words[index] for index in group), key=lambda word: word.confidence) for group in alike]
    return dataclasses.replace(
        reading,
        words=tuple(dataclasses.replace(word, group=group_of.get(index)) for index, word in enumerate(words)),
        groups=tuple(Group(word.text, len(group)) for word, group in zip(surest, alike, strict=True)),
    )
