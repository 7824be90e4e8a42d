"""The products on a shelf: their facings, rows, names and tags."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfread import layout
from shelfread.geometry import (
    HEIGHT,
    WIDTH,
    X,
    Y,
    bounds,
    contained,
    from_quads,
    grown,
    overlaps,
    quads_of,
    share_of_smaller,
    upright,
)
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import identity, plain
from shelfread.results import Barcode, Price, Product, Word
from shelfread.shelf.catalog import Catalog, Listing
from shelfread.shelf.facings import Facing, Print, facings_of, side_by_side
from shelfread.shelf.rows import Slant, rails_of, rows_of
from shelfread.shelf.terms import terms_of
from shelfread.shelf.variants import Comparison, prominence, same_products

NAME_WORDS, NAME_HEIGHT = 6, 0.3  # the most words in a name, and the least height of one, as a share of the tallest
LEAST_LETTERS, LEAST_CONFIDENCE = 4, 0.7  # for a pack that has no copy to count as a product
CONTENTS = re.compile(r"(?:netto?|wt|weight|peso|poids|fl|oz|lb|\d(?:k?g|[mcd]?l)?e?)+")  # names no product
NOTICE = 0.75  # of a tag's height
MARGIN = 0.08


@dataclass
class Stock:
    """One product in one row, in the frame in which the shelves are level."""

    row: int
    rail: int
    extents: np.ndarray  # of its facings
    words: list[tuple[str, float, float]]  # text, confidence and relative height, in reading order
    name: str
    confidence: float


def find_products(
    words: Sequence[Word],
    prices: Sequence[Price],
    codes: Sequence[Barcode],
    catalog: Catalog | None,
    pyramid: Pyramid | None,
) -> list[Product]:
    """With a picture, colour helps to tell flavours apart, and barcodes are sought on the packs too."""
    boxes, tags = from_quads([word.quad for word in words]), from_quads([price.tag for price in prices])
    turn = layout.quarter_turn(boxes)
    boxes, tags = layout.levelled(boxes, turn), layout.levelled(tags, turn)
    texts, confidences = np.array([word.text for word in words], object), np.array([word.confidence for word in words])
    everything = Print(boxes, texts, np.unique([identity(text) for text in texts], return_inverse=True)[1], confidences)
    kept = np.setdiff1d(
        np.flatnonzero([len(plain(text)) > 1 for text in texts]), contained(with_surroundings(tags), boxes[:, :2])[1]
    )
    if not len(kept):
        return []
    packs = everything[kept]
    slant = Slant.fitted(packs.boxes, side_by_side(packs))
    rails = rails_of(slant.level(tags), tags[:, HEIGHT])
    if len(rails):  # print on a rail belongs to a tag whose price was not read
        packs = packs[np.abs(slant.level(packs.boxes)[:, None] - rails).min(1) > 0.45 * np.median(tags[:, HEIGHT])]
        if not len(packs.boxes):
            return []
    copies = side_by_side(packs)
    stocks = stocks_of(
        packs, facings_of(packs, copies, np.searchsorted(rails, slant.level(packs.boxes))), slant, rails, pyramid, turn
    )
    tag_rails = np.abs(slant.level(tags)[:, None] - rails).argmin(1) if len(rails) else np.zeros(0, int)

    products = []
    for stock, tag in zip(stocks, tags_of(stocks, tags, tag_rails, prices), strict=True):
        facings = layout.levelled(upright(stock.extents), -turn)
        code = None if tag is None else prices[tag].barcode
        if code is None and pyramid is not None:
            code = barcode_of(facings, codes)
        listing, confidence = None, stock.confidence
        if catalog is not None:
            label = "" if tag is None else prices[tag].label or ""
            listing, chance = catalog.match(stock.words, label, None if code is None else codes[code].text)
            confidence = confidence if listing is None else chance
        name, listed_id, listed_price = listing or Listing(stock.name, None, None)
        products.append(
            Product(name, listed_id, round(confidence, 3), stock.row, tuple(quads_of(facings)), tag, code, listed_price)
        )
    return products


def with_surroundings(tags: np.ndarray) -> np.ndarray:
    """Each tag, and the space under it in which shops hang their notices."""
    return grown(tags, 0.1, 0.05) + tags[:, HEIGHT, None] * [0, NOTICE / 2, 0, NOTICE, 0]


def stocks_of(
    packs: Print, facings: list[Facing], slant: Slant, rails: np.ndarray, pyramid: Pyramid | None, turn: float
) -> list[Stock]:
    weights, extents = prominence(packs), upright(np.array([facing.extent for facing in facings]))
    middles = slant.level(extents)
    amounts = np.array([weights[facing.words].sum() for facing in facings])
    rows, under = rows_of(
        middles - extents[:, HEIGHT] / 2, middles + extents[:, HEIGHT] / 2, np.sqrt(amounts) + 1e-3, rails
    )
    comparison, stocks, merits = Comparison(packs, facings, pyramid, turn), [], []
    for members in same_products(comparison, rows):
        words = [word for index in members for word in facings[index].words]
        sure = [packs.texts[word] for word in words if packs.confidence[word] > LEAST_CONFIDENCE]
        sure_letters = sum(sum(map(str.isalpha, text)) for text in sure if not CONTENTS.fullmatch(plain(text)))
        if sure_letters >= LEAST_LETTERS:
            shifts = alignment(comparison, members, amounts)
            own = [facings[index] for index in members]
            stocks.append(
                Stock(int(rows[members[0]]), int(under[members[0]]), regions(own, shifts), *named(packs, own, shifts))
            )
            merits.append(amounts[members].sum())
    return sorted(unshadowed(stocks, np.array(merits)), key=lambda stock: (stock.row, stock.extents[0, 0]))


def alignment(comparison: Comparison, members: list[int], amounts: np.ndarray) -> np.ndarray:
    """How far each facing is from the one with the most print."""
    waiting = sorted(members, key=lambda index: -amounts[index])
    shifts = {waiting.pop(0): np.zeros(2)}
    while waiting:
        known, index, (a, b) = next(
            (k, i, pairs[0]) for i in waiting for k in shifts if (pairs := comparison.shared(k, i))
        )
        shifts[index] = shifts[known] + np.subtract(comparison.boxes[b][:2], comparison.boxes[a][:2])
        waiting.remove(index)
    return np.array([shifts[index] for index in members])


def regions(facings: list[Facing], shifts: np.ndarray) -> np.ndarray:
    """Each facing gets the extent of the print that most of them show, widened towards the next one."""
    extents = np.array([facing.extent for facing in facings]) - np.tile(shifts, 2)
    common = upright(
        np.concatenate([np.percentile(extents[:, :2], 20, axis=0), np.percentile(extents[:, 2:], 80, axis=0)])
    )
    steps = np.abs(np.diff(shifts[:, X]))
    pitch = min(steps[steps > 0.6 * common[WIDTH]], default=np.inf)
    common[WIDTH] = min(0.96 * pitch, common[WIDTH] * (1.6 if pitch < 2 * common[WIDTH] else 1 + 2 * MARGIN))
    common[HEIGHT] += 2 * MARGIN * common[WIDTH]
    return bounds(common) + np.tile(shifts, 2)


def named(packs: Print, facings: list[Facing], shifts: np.ndarray) -> tuple[list[tuple[str, float, float]], str, float]:
    """All its words, and a name of the most prominent, with the chance that those are read rightly."""
    boxes = {}
    votes: dict[int, float] = defaultdict(float)
    best: dict[int, int] = {}
    for facing, shift in zip(facings, shifts, strict=True):
        for word in facing.words:
            key, boxes[word] = packs.keys[word], packs.boxes[word] - [*shift, 0, 0, 0]
            votes[key] += packs.confidence[word]
            best[key] = max(best.get(key, word), word, key=packs.confidence.__getitem__)
    words: list[int] = []
    for word in sorted(
        best.values(), key=lambda word: -votes[packs.keys[word]]
    ):  # of two readings of one place, the commoner
        if not any((np.abs(boxes[word][:2] - boxes[other][:2]) < 0.4 * boxes[other][2:4]).all() for other in words):
            words.append(word)
    words = [words[index] for index in layout.order(np.array([boxes[word] for word in words]))]
    confidence, heights = packs.confidence[words], packs.boxes[words, HEIGHT]
    heights = heights / heights[confidence >= min(confidence.max(), 0.6)].max()
    merits = heights * confidence**2 * np.sqrt([votes[packs.keys[word]] for word in words])
    chosen = np.sort(
        [index for index in np.argsort(-merits)[:NAME_WORDS] if merits[index] >= NAME_HEIGHT * merits.max()]
    )
    texts = [packs.texts[word] for word in words]
    return (
        list(zip(texts, confidence.tolist(), heights.clip(0, 1).tolist(), strict=True)),
        " ".join(texts[index] for index in chosen),
        float(confidence[chosen].prod()),
    )


def unshadowed(stocks: list[Stock], merits: np.ndarray) -> list[Stock]:
    """Without the scraps of print that lie on the facings of a better attested product."""
    if not stocks:
        return []
    owners = np.repeat(np.arange(len(stocks)), [len(stock.extents) for stock in stocks])
    boxes = upright(np.concatenate([stock.extents for stock in stocks]))
    i, j, shared = overlaps(boxes)
    covered = (share_of_smaller(shared, boxes[i], boxes[j]) > 0.5) & (owners[i] != owners[j])
    lost = np.isin(np.arange(len(boxes)), np.where(merits[owners[i]] < merits[owners[j]], i, j)[covered])
    for index, stock in enumerate(stocks):
        stock.extents = stock.extents[~lost[owners == index]]
    return [stock for stock in stocks if len(stock.extents)]


def tags_of(stocks: list[Stock], tags: np.ndarray, tag_rails: np.ndarray, prices: Sequence[Price]) -> list[int | None]:
    """A product's tag is on the rail under it. Its words decide between several; where nothing does, it has none."""
    claims: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for number, stock in enumerate(stocks):
        lefts, rights = stock.extents[:, 0], stock.extents[:, 2]
        own_terms = {term for text, *_ in stock.words for term in terms_of(text)}
        for tag in np.flatnonzero(tag_rails == stock.rail).tolist():
            x, half = tags[tag, X], tags[tag, WIDTH] / 2
            slack = 0.15 * (rights - lefts)
            cover = (np.minimum(rights + slack, x + half) - np.maximum(lefts - slack, x - half)).clip(0).sum()
            share = min(cover / min(2 * half, (rights - lefts + 2 * slack).sum()), 1)
            agreeing = len(own_terms.intersection(terms_of(prices[tag].label or "")))
            distance = np.abs((lefts + rights) / 2 - x).min() / (rights - lefts).max()
            if share > 0.4 or (agreeing > 1 and distance < 1.2):
                claims[tag].append(
                    (share + 0.4 * agreeing + 0.01 * stock.extents[:, 3].max() / max(abs(tags[tag, Y]), 1), number)
                )

    won: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for tag, rivals in claims.items():
        merit, winner = max(rivals)
        won[winner].append((merit, tag))
    found: list[int | None] = [None] * len(stocks)
    for number, own in won.items():
        merit, tag = max(own)
        if all(other_merit < merit - 0.35 or prices[other].amount == prices[tag].amount for other_merit, other in own):
            found[number] = tag
    return found


def barcode_of(facings: np.ndarray, codes: Sequence[Barcode]) -> int | None:
    if not codes:
        return None
    inside = contained(grown(facings, 0, 0.3), from_quads([code.quad for code in codes])[:, :2])[1]
    return int(inside[0]) if len({codes[index].text for index in inside}) == 1 else None
