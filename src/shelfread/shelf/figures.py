"""Reads again the numbers that may be prices.

Raised cents and stacked signs break a price into pieces, or squeeze it into too few steps. So each doubtful number is
read in several frames, and its digits are those that are likeliest over all of them.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfread.geometry import ANGLE, HEIGHT, WIDTH, as_boxes, corners, enclosing, grown, local, near_pairs, rotated
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import Alphabet
from shelfread.recognize.ctc import log_likelihoods
from shelfread.recognize.guesses import Guess, boxes_of, settled
from shelfread.recognize.sightings import Recognizer, Sighting
from shelfread.shelf.amounts import parse_amount

DIGITS = Alphabet("0123456789.?")
NUMBER = re.compile(r"\D?[\d.,]{1,7}\D?")
COMPLETE = re.compile(r"\d[.,]\d\d")
SURE = -0.02  # a number that fits this well, with no other beside it, is not read again
SECOND_LOOKS, LOOKS_PER_WORD = 8, 0.02  # numbers that are read again: this bounds the time
STRETCH = 1.4
LEAST_HEIGHT = 9
# Frames, as margins to the left, above, to the right and below, in heights of the number.
OWN_FRAMES = (0, 0, 0.05, 0), (0.4, 0.06, 0.2, 0.06)
CENTS_FRAMES = (1.1, 0.0, 0, 0.7), (1.0, 0.8, 0, 0.0)  # round cents that are raised, and that stand on the line
WHOLE_FRAMES = ((0, 0, 0.8, 0),)
DIGIT_BONUS = 0.8  # nats: a frame that shows more digits has seen more of the price


@dataclass(frozen=True)
class Figure:
    box: np.ndarray
    text: str
    fit: float  # the log likelihood of its digits and separator
    agreement: float  # the share of its frames that show the same
    crop: np.ndarray


def digit_form(character: str) -> str:
    return character if character in "0123456789" else "." if character in ".," else "?" if character.isalpha() else ""


def digits_of(text: str) -> str:
    return "".join(map(digit_form, text)).strip(".")


def numeric(guess: Guess) -> bool:
    return 0 < len(guess.key) <= 2 * sum(map(str.isdigit, guess.key)) + 2 * bool(COMPLETE.search(guess.text))


def find_figures(guesses: Sequence[Guess], pyramid: Pyramid, recognizer: Recognizer) -> list[Figure]:
    """`guesses` include the doubtful ones."""
    seeds = settled([guess for guess in guesses if numeric(guess)], 0)
    boxes = boxes_of(seeds)
    complete = [seed.sighting.fit > SURE and bool(COMPLETE.search(seed.sighting.text)) for seed in seeds]
    partners = {first: second for first, second in beside(boxes).items() if not complete[second[0]]}
    wanted = [i for i, seed in enumerate(seeds) if needs_second_look(seed.sighting, i in partners)]
    wanted.sort(key=lambda i: -boxes[i, HEIGHT] * (1 + bool(COMPLETE.search(seeds[i].text))))
    framed = [
        (index, frame)
        for index in wanted[: SECOND_LOOKS + int(LOOKS_PER_WORD * len(guesses))]
        for frame in frames(boxes[index], seeds[index].sighting.text, boxes[partners.get(index, [])])
    ]
    views = [[seed.sighting] for seed in seeds]
    for view in recognizer.look_whole(pyramid, as_boxes(frame for _, frame in framed), STRETCH):
        views[framed[view.origin][0]].append(view)
    return agreed(views, recognizer.alphabet)


def beside(boxes: np.ndarray) -> dict[int, list[int]]:
    """For each number, those that could be its cents or its thousands."""
    i, j = near_pairs(grown(boxes, 0.6, 0), boxes)
    along, across = local(boxes[j, :2], boxes[i]).T
    ratio = boxes[j, HEIGHT] / boxes[i, HEIGHT]
    follows = (along > 0.3) & (np.abs(across) < 0.5) & (ratio > 0.3) & (ratio < 1.15)
    return {first: [second] for first, second in zip(i[follows].tolist(), j[follows].tolist(), strict=True)}


def needs_second_look(sighting: Sighting, has_partner: bool) -> bool:
    if sighting.box[HEIGHT] < LEAST_HEIGHT or not NUMBER.fullmatch(sighting.text):
        return False
    amount = parse_amount(sighting.text)
    if amount is None or amount.bare:
        return len(sighting.key) <= 4 and (has_partner or not sighting.key[-1].isalpha() or sighting.fit < -0.5)
    return sighting.fit < SURE


def frames(box: np.ndarray, text: str, partners: np.ndarray) -> list[tuple[float, ...]]:
    margins: tuple[tuple[float, ...], ...] = OWN_FRAMES
    if len(partners) and not COMPLETE.search(text):
        box = np.array(enclosing(corners(np.vstack([box, partners])).reshape(-1, 2), box[ANGLE]))
    elif text.isdigit() and len(text) <= 2:
        margins = CENTS_FRAMES * (len(text) == 2) + WHOLE_FRAMES
    left, above, right, below = np.array(margins).T * box[HEIGHT]
    centres = box[:2] + rotated(np.column_stack([right - left, below - above]) / 2, box[ANGLE])
    sizes = np.column_stack([box[WIDTH] + left + right, box[HEIGHT] + above + below])
    return [(*centre, *size, box[ANGLE]) for centre, size in zip(centres.tolist(), sizes.tolist(), strict=True)]


def agreed(views: list[list[Sighting]], alphabet: Alphabet) -> list[Figure]:
    """For each number, the view whose digits are likeliest under its two best views."""
    flat = [view for own in views for view in own]
    texts = [re.sub(r"(?<=[\d.,]) (?=[.,])|(?<=[.,]) ", "", view.text) for view in flat]
    texts = [re.sub(r"(?<=\d) (?=\d\d\D?$)", ".", text) for text in texts]
    starts = np.cumsum([0, *map(len, views)]).tolist()
    spans = [range(start, stop) for start, stop in itertools.pairwise(starts)]
    pairs = np.array([(view, text) for span in spans for text in span for view in span], int).reshape(-1, 2)
    folding = alphabet.folding(DIGITS, digit_form)
    labels = [DIGITS.label(digits_of(text)) for text in texts]
    fits = iter(
        log_likelihoods([view.posterior @ folding for view in flat], labels, (pairs[:, 0], pairs[:, 1])).tolist()
    )

    figures = []
    for span in spans:
        scored = []
        for index in span:
            best = sorted([next(fits) for _ in span])[-2:]
            fit, amount = (best[-1] + max(best[0], best[-1] - 3)) / 2, parse_amount(texts[index])
            form = -6 if amount is None else -3 if amount.bare else 0
            scored.append((fit + form + DIGIT_BONUS * min(len(labels[index]), 5), flat[index].fit, fit, index))
        *_, fit, index = max(scored)
        agreeing = [other for other in span if labels[other] == labels[index]]
        box = np.array(flat[agreeing[0]].box)
        figures.append(Figure(box, texts[index], fit, len(agreeing) / len(span), flat[agreeing[0]].crop))
    return figures
