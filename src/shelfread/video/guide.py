"""Guides a shopper to the items of a list, in short lines that can be spoken."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shelfread.results import Reading
from shelfread.shelf.search import Search

AHEAD, MARGIN = 0.17, 0.05  # from the frame's centre, in shares of its sides; the margin stops wavering at the border
CERTAIN = 0.6  # of a find: a likeness to a doubtful word is worth no walk
PAUSE = 1.2  # seconds between two directions for one item
LOST_AFTER = 1.0
FLAW_AFTER, FLAW_AGAIN = 1.5, 15.0
ADVICE = {"dark": "too dark", "blurred": "too blurred, move slowly"}


@dataclass
class Sought:
    direction: str | None = None  # as last spoken; None while it is not in view
    offset: tuple[float, float] = 0.0, 0.0
    seen: float = -np.inf
    spoken: float = -np.inf


def direction_of(offset: tuple[float, float], before: str | None) -> str:
    reach = {"left": -offset[0], "right": offset[0], "up": -offset[1], "down": offset[1], "ahead": AHEAD}
    return max(reach, key=lambda direction: reach[direction] + MARGIN * (direction == before))


class Guide:
    def __init__(self, items: Iterable[str]) -> None:
        self._items = {item: Sought() for item in items}
        self._flawed_since: dict[str, float] = {}
        self._warned: dict[str, float] = {}

    def lines(self, view: Reading, time: float) -> list[str]:
        """What to say now, given `Stream.view()`. Mostly nothing."""
        search = Search(view)
        lines = [self._follow(item, sought, search, time) for item, sought in self._items.items()]
        return [line for line in lines if line] + self._warnings(view, time)

    def _follow(self, item: str, sought: Sought, search: Search, time: float) -> str | None:
        size = search.reading.width, search.reading.height
        offsets = [np.mean(place.quads, (0, 1)) / size - 0.5 for place in search.find(item) if place.score >= CERTAIN]
        if not offsets:
            if sought.direction is None or time - sought.seen < LOST_AFTER:
                return None
            sought.direction, last = None, direction_of(sought.offset, None)
            return f"{item} lost" + f", last seen {last}" * (last != "ahead")
        # Of several facings, the one nearest to the centre.
        sought.offset, sought.seen = tuple(min(offsets, key=lambda offset: np.abs(offset).max()).tolist()), time
        before, now = sought.direction, direction_of(sought.offset, sought.direction)
        if now == before or (before and time - sought.spoken < PAUSE / (2 if now == "ahead" else 1)):
            return None
        sought.direction, sought.spoken = now, time
        return f"{item} {now}" if before else f"{item} in view, {now}"

    def _warnings(self, view: Reading, time: float) -> list[str]:
        self._flawed_since = {flaw: self._flawed_since.get(flaw, time) for flaw in view.flaws}
        due = [
            flaw
            for flaw, since in self._flawed_since.items()
            if time - since >= FLAW_AFTER and time - self._warned.get(flaw, -np.inf) >= FLAW_AGAIN
        ]
        self._warned |= dict.fromkeys(due, time)
        return [ADVICE[flaw] for flaw in due]
