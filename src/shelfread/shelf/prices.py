"""Decides which numbers are selling prices, and gathers the rest of each one's tag."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfread import layout
from shelfread.geometry import (
    HEIGHT,
    WIDTH,
    as_boxes,
    contained,
    grown,
    local,
    near_pairs,
    overlaps,
    quads_of,
    share_of_smaller,
    survivors,
)
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.calibration import Evidence, Logistic
from shelfread.recognize.guesses import CLEAR, Guess, boxes_of, settled
from shelfread.results import Price, UnitPrice
from shelfread.shelf.amounts import MEASURED, Amount, parse_amount
from shelfread.shelf.currencies import MEANINGS, WITHOUT_CENTS, code_of
from shelfread.shelf.figures import Figure
from shelfread.shelf.glyphs import has_small_cents, is_struck_out
from shelfread.shelf.tags import parted, tag_round

LINE_REACH = 5.0  # beside a number, in its heights, for words such as "per kg" and "2 for"
PEER_REACH, PEER_RATIO = (40.0, 2.5), 1.3  # tags on one rail have prices of one size
CLOSE_UP = 0.1  # the share of the picture's height from which a number is its subject
SMALLER = 0.8  # a number this much smaller than another on its tag is not the selling price
LEAST_FIT = -4.0
OPEN, LEANING = 0.5, 0.8  # the chance that 249 is taken rightly with no evidence, and with that of other tags
SALE = re.compile(r"\b(?:sale|now|promo|aktion|offer|oferta|offerta|tilbud|rabatt|solde|actie)", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    figure: Figure
    amount: Amount
    certainty: float = 1.0  # of where the decimal point is


@dataclass(frozen=True)
class Tags:
    """The numbers that may be selling prices, each with its tag and the lesser numbers on it."""

    prices: list[Candidate]
    boxes: np.ndarray
    lesser: list[list[Candidate]]
    evidence: Evidence


def boxes_at(candidates: Sequence[Candidate]) -> np.ndarray:
    return as_boxes(candidate.figure.box for candidate in candidates)


def with_units(words: Sequence[Guess], guesses: Sequence[Guess]) -> list[Guess]:
    """A short word is seldom sure, but a clear "kg" beside a number says what that is."""
    return settled([*words, *(g for g in guesses if g.sighting.fit > CLEAR and MEASURED.fullmatch(g.key))], 0)


def find_tags(figures: Sequence[Figure], words: Sequence[Guess], pyramid: Pyramid, currency: str | None) -> Tags:
    found = resolved(in_context([figure for figure in figures if figure.fit > LEAST_FIT], words), pyramid, currency)
    boxes = boxes_at(found)
    i, j, shared = overlaps(boxes)
    same = share_of_smaller(shared, boxes[i], boxes[j]) > 0.4
    merits = np.array(
        [c.figure.fit + 2 * c.figure.agreement + 0.4 * len(str(c.amount.value)) - 2 * c.amount.bare for c in found]
    )
    found = [found[index] for index in survivors(merits, (i[same], j[same]))]
    boxes = boxes_at(found)
    regions = [tag_round(box, pyramid) for box in boxes]
    tags, plainness = as_boxes(tag for tag, _ in regions), np.array([plain for _, plain in regions])

    # Neighbouring tags may share a colour, so a number of the same size is another tag's unless it is marked as lesser.
    struck = [c.amount.former or is_struck_out(c.figure.crop) for c in found]
    found = [
        dataclasses.replace(c, amount=dataclasses.replace(c.amount, former=s))
        for c, s in zip(found, struck, strict=True)
    ]
    rank = boxes[:, HEIGHT] * [0.4 if c.amount.former else 0.6 if c.amount.per else 1 for c in found]
    tag, other = map(
        np.concatenate, zip(contained(tags, boxes[:, :2]), contained(grown(boxes, 1, 1.6), boxes[:, :2]), strict=True)
    )
    lesser = rank[other] < SMALLER * rank[tag]
    tag, other = tag[lesser], other[lesser]
    kept = np.setdiff1d(np.arange(len(found)), other)
    owned: list[list[Candidate]] = [[] for _ in found]
    for index in np.unique(other).tolist():
        owners = np.intersect1d(tag[other == index], kept)
        if len(owners):
            owned[owners[np.hypot(*(boxes[owners, :2] - boxes[index, :2]).T).argmin()]].append(found[index])
    prices = [found[index] for index in kept]
    return Tags(
        prices, tags[kept], [owned[index] for index in kept], evidence_of(prices, plainness[kept], words, pyramid)
    )


def in_context(figures: Sequence[Figure], words: Sequence[Guess]) -> list[Candidate]:
    """The figures that are amounts, given the words beside them."""
    figures = [f for f in figures if any(parse_amount(f.text, after=after) for after in ("", "€", "kg"))]
    boxes, word_boxes = as_boxes(figure.box for figure in figures), boxes_of(words)
    i, j = near_pairs(grown(boxes, LINE_REACH, -0.1), word_boxes)
    along, across = (local(word_boxes[j, :2], boxes[i]) * boxes[i, 2:4]).T
    inline = (np.abs(along) > boxes[i, WIDTH] / 2) & (np.abs(across) < 0.5 * boxes[i, HEIGHT])
    inline &= word_boxes[j, HEIGHT] < 2 * boxes[i, HEIGHT]
    sides: list[tuple[list[str], list[str]]] = [([], []) for _ in figures]
    reached = np.repeat(boxes[:, WIDTH, None] / 2, 2, axis=1)
    for row in np.flatnonzero(inline)[np.argsort(np.abs(along[inline]))].tolist():
        own, side, (_, _, width, height, _) = i[row], int(along[row] > 0), word_boxes[j[row]]
        if abs(along[row]) - width / 2 - reached[own, side] < 0.9 * boxes[own, HEIGHT]:
            reached[own, side], text = abs(along[row]) + width / 2, words[j[row]].text
            # A small "kg" beside a large number says what the price is for; one of the same size makes it a weight.
            is_per = side and not sides[own][1] and height < 0.5 * boxes[own, HEIGHT] and MEASURED.match(text.lower())
            sides[own][side].append(f"/{text}" if is_per else text)
    amounts = [
        parse_amount(f.text, " ".join(left[::-1]), " ".join(right))
        for f, (left, right) in zip(figures, sides, strict=True)
    ]
    return [Candidate(figure, amount) for figure, amount in zip(figures, amounts, strict=True) if amount]


def peers(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    i, j = contained(grown(boxes, *PEER_REACH), others[:, :2])
    apart = np.abs(local(others[j, :2], boxes[i])[:, 0]) > 1
    alike = apart & (np.abs(np.log(boxes[i, HEIGHT] / others[j, HEIGHT])) < np.log(PEER_RATIO))
    return i[alike], j[alike]


def resolved(found: list[Candidate], pyramid: Pyramid, currency: str | None) -> list[Candidate]:
    """Digits alone are a price only with a reason, and may have lost their point."""
    with_cents = boxes_at([c for c in found if not c.amount.bare and not c.amount.grouped and c.figure.fit > -0.5])
    beside_cents = np.bincount(peers(boxes_at(found), with_cents)[0], minlength=len(found)) > 1
    kept = []
    for candidate, among_tags in zip(found, beside_cents, strict=True):
        figure, amount = candidate.figure, candidate.amount
        code, digits = code_of(amount.sign, currency), len(str(amount.value))
        marked = amount.sign is not None or amount.quantity > 1
        in_cents = dataclasses.replace(amount, value=amount.value.scaleb(-2))
        if not amount.bare:
            kept.append(candidate)
        elif code in WITHOUT_CENTS:
            kept += [candidate] if marked or digits > 1 else []
        elif digits > 2 and has_small_cents(figure.crop):
            kept.append(Candidate(figure, dataclasses.replace(in_cents, bare=False)))
        elif digits < 3:
            kept += [candidate] if marked else []
        elif among_tags and digits < 5:
            kept.append(Candidate(figure, in_cents, LEANING))
        elif marked or (digits < 5 and figure.box[HEIGHT] > CLOSE_UP * pyramid.height):
            kept.append(Candidate(figure, amount, LEANING if marked else OPEN))
    return kept


def evidence_of(prices: list[Candidate], plainness: np.ndarray, words: Sequence[Guess], pyramid: Pyramid) -> Evidence:
    boxes, fits = boxes_at(prices), np.array([price.figure.fit for price in prices])
    lettered = boxes_of([word for word in words if sum(map(str.isalpha, word.key)) > 2])
    tallest = 0.5 * boxes[:, HEIGHT]
    i, j = near_pairs(grown(boxes, 1.5, 1), lettered)
    np.maximum.at(tallest, i, lettered[j, HEIGHT])
    i, j = peers(boxes, boxes)
    weights, whole = np.exp(fits), np.array([price.amount.bare or price.amount.grouped for price in prices], bool)
    close_up = boxes[:, HEIGHT] > CLOSE_UP * pyramid.height
    sure = boxes[fits > -0.2, HEIGHT]
    return {
        "fit": fits,
        "doubt": np.log(1.01 - np.exp(fits)),
        "agreement": np.array([price.figure.agreement for price in prices]),
        "unlike the rest": np.where(whole, weights @ ~whole, weights @ whole) / (weights.sum() + 1),
        "overshadowed": np.log(tallest / boxes[:, HEIGHT]).clip(None, 0.7),
        "peers": np.log1p(np.bincount(i, weights[j], len(prices)) + 2 * close_up),
        "plainness": plainness,
        "small": np.log(boxes[:, HEIGHT] / np.percentile(sure if len(sure) else [1], 75)).clip(-1.2, 0),
    }


def prices_of(tags: Tags, words: Sequence[Guess], model: Logistic, currency: str | None) -> list[Price]:
    """In reading order."""
    chances = model.chances(tags.evidence)
    kept = np.flatnonzero(chances >= model.cut)
    boxes = boxes_at(tags.prices)[kept]
    order = layout.order(boxes)
    kept, boxes = kept[order], boxes[order]
    regions, word_boxes = parted(tags.boxes[kept], boxes, near_pairs(tags.boxes[kept], boxes)), boxes_of(words)
    tag, word = contained(regions, word_boxes[:, :2])
    figures = np.concatenate([boxes, *(boxes_at(tags.lesser[index]) for index in kept)])
    other_text = ~np.isin(word, contained(grown(figures, 0.2, 0), word_boxes[:, :2])[1])

    labels, signs = [], []
    for number, index in enumerate(kept):
        own = word[(tag == number) & other_text]
        texts = [words[own[place]].text for place in layout.order(word_boxes[own])]
        shown = [c.amount.sign for c in (tags.prices[index], *tags.lesser[index])] + [t for t in texts if t in "€£$¥"]
        labels.append(" ".join(text for text in texts if len(text) > 1 or text not in MEANINGS))
        signs.append(next(filter(None, shown), None))
    codes = shop_currency(signs, currency)

    found = []
    for index, quad, region, label, code in zip(kept, quads_of(boxes), quads_of(regions), labels, codes, strict=True):
        amount, others = tags.prices[index].amount, [c.amount for c in tags.lesser[index] if c.figure.fit > -0.7]
        others = [other for other in others if other.sign or not other.bare]
        unit = next((UnitPrice(other.value, other.per) for other in others if other.per and not other.former), None)
        higher = [other for other in others if other.per == amount.per and other.value > amount.value]
        former = next((other.value for other in higher if other.former or SALE.search(label)), None)
        confidence = round(float(chances[index]) * tags.prices[index].certainty, 3)
        found.append(
            Price(
                amount.value,
                code,
                amount.quantity,
                quad,
                confidence,
                region,
                unit,
                former,
                label or None,
                per=amount.per,
            )
        )
    return found


def shop_currency(signs: list[str | None], named: str | None) -> list[str | None]:
    """One shop has one currency: the one that most tags show goes to those that show none, or that stand alone."""
    codes = [code_of(sign, named) if sign else None for sign in signs]
    counts = Counter(filter(None, codes))
    usual, count = counts.most_common(1)[0] if counts else (None, 0)
    if count < max(min(2, len(signs) / 2), 0.7 * counts.total()):
        return [code if code and len(signs) < 8 else named for code in codes]
    return [code if code and (counts[code] > 1 or code == usual) else named or usual for code in codes]
