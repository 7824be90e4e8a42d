"""Reading order: words into lines, lines into blocks, and blocks into rows across the shelf."""

from collections.abc import Sequence

import numpy as np

from shelfread.geometry import (
    ANGLE,
    HEIGHT,
    WIDTH,
    Pairs,
    best_rows,
    bounds,
    components,
    grown,
    members,
    near_pairs,
    rotated,
    turn,
)

Line = list[int]
Block = list[Line]

WORD_GAP, LINE_GAP = 1.1, 1.2  # the widest gaps within a line and within a block, in heights of the smaller word
TURN = 0.45  # radians


def blocks(boxes: np.ndarray, texts: Sequence[str] = (), packs: np.ndarray | None = None) -> list[Block]:
    """The boxes' indexes in reading order. Up is the way that most of the print stands.

    Two equal `texts` side by side are on two packs. `packs` has a number for each word on a known pack, and else -1.
    """
    if not len(boxes):
        return []
    packs = np.full(len(boxes), -1) if packs is None else packs
    in_line, in_block = neighbours(boxes, texts, packs)
    line_of = components(len(boxes), in_line)
    block_of = np.where(packs < 0, components(len(boxes), in_block), len(boxes) + packs)
    found = [block(boxes, np.array(words), line_of) for words in members(block_of)]
    return in_rows(found, bounds(levelled(boxes, quarter_turn(boxes))))


def unordered_lines(boxes: np.ndarray, texts: Sequence[str]) -> list[Line]:
    """The indexes of the boxes that share a line, whatever packs they are on."""
    if not len(boxes):
        return []
    in_line, _ = neighbours(boxes, texts, np.full(len(boxes), -1))
    return members(components(len(boxes), in_line))


def neighbours(boxes: np.ndarray, texts: Sequence[str], packs: np.ndarray) -> tuple[Pairs, Pairs]:
    """The pairs that follow each other in a line, and those that touch in a block."""
    reach = grown(boxes, WORD_GAP / 2, LINE_GAP / 2)
    i, j = near_pairs(reach, reach)
    parallel = (i != j) & (turn(boxes[i, ANGLE], boxes[j, ANGLE]) < TURN)
    kinds = np.unique(texts, return_inverse=True)[1] if len(texts) else np.arange(len(boxes))
    parallel &= (packs[i] == packs[j]) & (kinds[i] != kinds[j])
    i, j = i[parallel], j[parallel]
    a, b = boxes[i], boxes[j]
    along, across = rotated(b[:, :2] - a[:, :2], -np.where(a[:, WIDTH] > b[:, WIDTH], a[:, ANGLE], b[:, ANGLE])).T
    small, large = np.minimum(a[:, HEIGHT], b[:, HEIGHT]), np.maximum(a[:, HEIGHT], b[:, HEIGHT])
    gap = np.abs(along) - (a[:, WIDTH] + b[:, WIDTH]) / 2
    follows = (
        (along > 0) & (np.abs(across) < 0.5 * large) & (-small < gap) & (gap < WORD_GAP * small) & (large < 2.5 * small)
    )
    # Each word has one next word and one before it, so that small lines beside a large word stay apart.
    links = np.flatnonzero(follows)
    for side in (i, j):
        links = links[best_rows(side[links], -(gap + 2 * np.abs(across))[links])]
    stacked = (gap < -0.3 * np.minimum(a[:, WIDTH], b[:, WIDTH])) & (
        np.abs(across) - (small + large) / 2 < LINE_GAP * small
    )
    stacked[links] = True
    return (i[links], j[links]), (i[stacked], j[stacked])


def order(boxes: np.ndarray, texts: Sequence[str] = ()) -> list[int]:
    return [index for block in blocks(boxes, texts) for line in block for index in line]


def quarter_turn(boxes: np.ndarray) -> float:
    """The right angle that is nearest to the way that most of the print runs."""
    return round(direction(boxes) / (np.pi / 2)) * np.pi / 2


def direction(boxes: np.ndarray) -> float:
    return float(np.angle((np.exp(1j * boxes[:, ANGLE]) * boxes[:, WIDTH]).sum()))


def levelled(boxes: np.ndarray, angle: float) -> np.ndarray:
    return np.column_stack([rotated(boxes[:, :2], -angle), boxes[:, 2:4], boxes[:, ANGLE] - angle])


def block(boxes: np.ndarray, words: np.ndarray, line_of: np.ndarray) -> Block:
    if len(words) == 1:
        return [words.tolist()]
    level = levelled(boxes[words], direction(boxes[words]))
    places, indexes = level.tolist(), words.tolist()
    lines = [sorted(line, key=places.__getitem__) for line in members(line_of[words])]
    return [[indexes[place] for place in line] for line, *_ in in_rows([[line] for line in lines], bounds(level))]


def in_rows(parts: list[Block], extents: np.ndarray) -> list[Block]:
    """Top to bottom; left to right among the parts that begin above the middle of the row's first."""
    rectangles, spans = extents.tolist(), []
    for part in parts:
        lefts, tops, _, bottoms = zip(*(rectangles[word] for line in part for word in line), strict=True)
        spans.append((min(tops), max(bottoms), min(lefts)))
    places, row, row_ends = {}, 0, -np.inf
    for index in sorted(range(len(parts)), key=spans.__getitem__):
        top, bottom, left = spans[index]
        if top > row_ends:
            row, row_ends = row + 1, (top + bottom) / 2
        places[index] = row, left
    return [parts[index] for index in sorted(places, key=places.__getitem__)]
