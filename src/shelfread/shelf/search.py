"""Finds the items of a shopping list in a reading, and says where they are."""

import re
from collections import defaultdict

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein
from rapidfuzz.process import extract

from shelfread.geometry import HEIGHT, WIDTH, contained, distances, from_quads, grown
from shelfread.results import Place, Price, Product, Quad, Reading
from shelfread.shelf.catalog import FILLERS
from shelfread.shelf.terms import terms_of

LEAST_SCORE = 0.5
NEAR = 4.0  # words on no known pack belong together within this many of their heights
HOW_MANY = re.compile(r"^\s*\d{1,2}\s*(?:[x×]\s+|\s(?!(?:%|kg|g|l|ml|cl|oz|lb)\b))|\s[x×]\s?\d{1,2}\s*$", re.IGNORECASE)
ORDINALS = "top", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"


def wanted_terms(item: str) -> list[str]:
    terms = terms_of(HOW_MANY.sub("", item[:300])) or terms_of(item[:300])
    return list(dict.fromkeys(term for term in terms if term not in FILLERS)) or terms


def agreement(wanted: str, read: str, confidence: float) -> float:
    """From 0 to 1. A sure word may differ from the item by a slip of typing; a doubtful one by its misreading too."""
    if wanted == read:
        return 0.7 + 0.3 * confidence
    if len(wanted) < 4 or not wanted.isalpha():
        return 0.0
    edits, length = OSA.distance(wanted, read), max(len(wanted), len(read))
    swapped, plural = (
        edits == 1 and sorted(wanted) == sorted(read),
        wanted in (read + "s", read + "es") or read in (wanted + "s", wanted + "es"),
    )
    if (
        swapped
        or plural
        or (edits == 1 and wanted[0] == read[0] and length > (5 if len(wanted) == len(read) else 4) and len(read) > 3)
    ):
        return 0.62
    allowed = (length - 2.2) * (0.22 + 0.33 * (1 - confidence)) * (0.4 if confidence > 0.93 and length < 9 else 1)
    cost = edits + 0.5 * (wanted[0] != read[0] and confidence > 0.7 and read not in wanted)  # custard is no mustard
    return 0.59 - 0.09 * cost / allowed if cost <= allowed else 0.0


class Search:
    """An index of one reading, for any number of items."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.words = reading, reading.words + reading.doubtful
        self.boxes = from_quads([word.quad for word in self.words])
        self.readings: dict[str, dict[int, float]] = defaultdict(dict)  # for each term, the words that may say it
        for index, word in enumerate(self.words):
            for text, confidence in (
                (word.text, word.confidence),
                *((a.text, a.confidence) for a in word.alternatives),
            ):
                terms = terms_of(text)
                for term in (*terms, "".join(terms)):
                    # An alternative is taken as exact or not at all: it has had its edit.
                    self.readings[term].setdefault(index, confidence if text == word.text else -confidence)
        for index, (word, following) in enumerate(zip(reading.words, reading.words[1:], strict=False)):
            if (
                self._together(index, index + 1)
                and distances(*self.boxes[index : index + 2]) < self.boxes[index : index + 2, WIDTH].sum()
            ):
                self.readings["".join(terms_of(f"{word.text} {following.text}"))].setdefault(index, -0.5)
        self.terms, self.homes = list(self.readings), self._homes()

    def _homes(self) -> dict[int, Product | Price]:
        """The product, or else the tag, that each word is printed on."""
        products, homes = self.reading.products, dict[int, Product | Price]()
        owner = {product.price: product for product in products}
        regions = [(price.tag, owner.get(index, price)) for index, price in enumerate(self.reading.prices)]
        regions = [(facing, product) for product in products for facing in product.facings] + regions
        for region, word in zip(
            *contained(grown(from_quads([quad for quad, _ in regions]), 0.02, 0.05), self.boxes[:, :2]), strict=True
        ):
            if word not in homes or isinstance(regions[region][1], Price):
                homes[int(word)] = regions[region][1]
        return homes

    def _together(self, first: int, second: int) -> bool:
        a, b = self.words[first].seen, self.words[second].seen
        if a and b and a.best != b.best:  # their boxes belong to two frames
            return max(a.first, b.first) < min(a.last, b.last)
        boxes = self.boxes[[first, second]]
        return bool(distances(*boxes) < boxes[:, WIDTH].mean() + NEAR * boxes[:, HEIGHT].max())

    def _hits(self, wanted: str) -> dict[int, float]:
        hits: dict[int, float] = {}
        for term, *_ in extract(
            wanted, self.terms, scorer=Levenshtein.distance, score_cutoff=max(len(wanted) // 2, 2), limit=None
        ):
            for word, confidence in self.readings[term].items():
                score = (
                    agreement(wanted, term, confidence)
                    if confidence >= 0
                    else (0.55 - 0.3 * confidence) * (term == wanted)
                )
                if score >= max(LEAST_SCORE, hits.get(word, 0)):
                    hits[word] = score
        return hits

    def find(self, item: str) -> list[Place]:
        if not (terms := wanted_terms(item)):
            return []
        matches = self._matches(terms) + (self._matches(["".join(terms)]) if len(terms) > 1 else [])
        places = [
            self._place(product.name, 0.95, [], product)
            for product in self.reading.products
            if self._is_listed_as(product, item, terms)
        ]
        for score, words in sorted(matches, reverse=True):
            text = " ".join(self.words[word].text for word in dict.fromkeys(words))
            places.append(
                self._place(text, score, words, next((self.homes[w] for w in words if w in self.homes), None))
            )
        best: dict[object, Place] = {}
        for place in places:
            best.setdefault(place.product or place.price or (place.description, place.seen), place)
        return sorted(best.values(), key=precedence)

    def _is_listed_as(self, product: Product, item: str, terms: list[str]) -> bool:
        code = None if product.barcode is None else self.reading.barcodes[product.barcode].text
        return item.strip() == code or (product.id is not None and set(terms_of(product.name)).issuperset(terms))

    def _matches(self, terms: list[str]) -> list[tuple[float, list[int]]]:
        """Each place where all the terms stand together: its score, and a word for each."""
        hits, found = [self._hits(term) for term in terms], []
        for anchor in min(hits, key=len):
            home = self.homes.get(anchor)

            def belongs(word: int, anchor: int = anchor, home: object = home) -> bool:
                return self.homes[word] is home if home and word in self.homes else self._together(anchor, word)

            words = [
                anchor if anchor in own else max(filter(belongs, own), key=own.__getitem__, default=-1) for own in hits
            ]
            if min(words) >= 0:
                found.append((float(np.mean([own[word] for own, word in zip(hits, words, strict=True)])), words))
        return found

    def _place(self, text: str, score: float, words: list[int], home: Product | Price | None) -> Place:
        product, price = (home, None) if isinstance(home, Product) else (None, home)
        quads = (
            product.facings if product else (price.tag,) if price else tuple(self.words[word].quad for word in words)
        )
        if product and product.price is not None:
            price = self.reading.prices[product.price]
        seen = home.seen if home else self.words[words[0]].seen
        parts = [f"at {seen.best:.1f} seconds"] if seen else []
        parts += [self._height(product, quads), third(quads, 0, self.reading.width, ("left", "middle", "right"))]
        if home:
            parts.append("only its tag" if not product else f"{len(quads)} facing{'s' * (len(quads) > 1)}")
        if price:
            parts.append(price.spoken)
        return Place(text, round(score, 2), quads, ", ".join(parts), product, price, seen)

    def _height(self, product: Product | None, quads: tuple[Quad, ...]) -> str:
        if product is None or product.seen or max(other.row for other in self.reading.products) == 1:
            return third(quads, 1, self.reading.height, ("high up", "halfway up", "low down"))
        if product.row > len(ORDINALS):
            return f"shelf {product.row} from the top"
        return f"{ORDINALS[product.row - 1]} shelf{' from the top' * (product.row > 1)}"


def precedence(place: Place) -> tuple[float, ...]:
    """Of places that match about as well, the product with the most facings comes first."""
    return -round(place.score, 1), not place.product, -len(place.quads), -place.score


def third(quads: tuple[Quad, ...], axis: int, side: int, names: tuple[str, str, str]) -> str:
    return names[int(np.clip(3 * np.array(quads)[..., axis].mean() / max(side, 1), 0, 2))]
