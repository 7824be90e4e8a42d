"""Shelves as rows: their slant in the picture, their rails, and the row of each pack."""

from dataclasses import dataclass

import numpy as np

from shelfread.geometry import HEIGHT, Pairs, X, Y

STEEPEST = 0.35
TALL_BAND = 1.45  # a band this much taller than the usual one holds a shelf whose tags were not read


@dataclass(frozen=True)
class Slant:
    """In perspective, a shelf's slope changes evenly with its height in the picture."""

    middle: float = 0.0
    slope: float = 0.0
    fan: float = 0.0

    def level(self, points: np.ndarray) -> np.ndarray:
        """The height at which the shelf through each point crosses the middle of the picture."""
        run = points[..., X] - self.middle
        return (points[..., Y] - self.slope * run) / np.maximum(1 + self.fan * run, 0.3)

    @classmethod
    def fitted(cls, boxes: np.ndarray, neighbours: Pairs) -> Slant:
        """From boxes that stand side by side at one height on their shelf."""
        first, second = boxes[neighbours[0]], boxes[neighbours[1]]
        run, rise = (second - first)[:, :2].T
        usable = np.abs(rise) < STEEPEST * np.abs(run)
        if usable.sum() < 3:
            return cls()
        slopes, heights = rise[usable] / run[usable], first[usable, Y]
        centre, spread = heights.mean(), max(heights.std(), 10 * first[:, HEIGHT].mean())
        design = np.column_stack([np.ones(len(slopes)), (heights - centre) / spread])
        line = np.array([np.median(slopes), 0])
        for _ in range(5):
            weighted = design.T / (1 + np.square((slopes - design @ line) / 0.03))
            line = np.linalg.solve(weighted @ design + np.diag([1e-6, 1]), weighted @ slopes)
        return cls(float(boxes[:, X].mean()), line[0] - line[1] * centre / spread, line[1] / spread)


def rails_of(levels: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The level of each line of tags, top first."""
    if not len(levels):
        return levels
    levels = np.sort(levels)
    breaks = np.flatnonzero(np.diff(levels) > 1.2 * np.median(heights)) + 1
    return np.array([np.median(line) for line in np.split(levels, breaks)])


def rows_of(
    tops: np.ndarray, bottoms: np.ndarray, weights: np.ndarray, rails: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pack, its row from 1 at the top, and the rail that it stands on or -1."""
    middles = (tops + bottoms) / 2
    bands = np.searchsorted(rails, middles)
    usual = np.median(np.diff(rails)) if len(rails) > 1 else 0.0
    edges = list(rails)
    for band in np.unique(bands):
        inside = bands == band
        extent = (rails[band] if band < len(rails) else bottoms[inside].max()) - tops[inside].min()
        if extent > TALL_BAND * usual or band == len(rails):
            edges += valleys(tops[inside], bottoms[inside], weights[inside], 0.45 * usual)
    edges.sort()
    places = np.searchsorted(edges, middles)
    rail_under = {edge: number for number, edge in enumerate(rails)}
    under = np.array([rail_under.get(edges[place], -1) if place < len(edges) else -1 for place in places], int)
    # A rail with nothing read above it is still a shelf, unless it is the picture's upper edge.
    rows = np.union1d(places, np.searchsorted(edges, rails[1:]))
    return np.searchsorted(rows, places) + 1, under


def valleys(tops: np.ndarray, bottoms: np.ndarray, weights: np.ndarray, least_apart: float) -> list[float]:
    """The levels at which hardly any pack has print, with much of it on both sides."""
    levels = np.linspace(tops.min(), bottoms.max(), 200)
    margin = 0.08 * (bottoms - tops)
    cover = np.zeros(len(levels) + 1)
    np.add.at(cover, np.searchsorted(levels, tops + margin), weights)
    np.add.at(cover, np.searchsorted(levels, bottoms - margin), -weights)
    cover = cover.cumsum()[:-1].round(6)
    least_apart = max(least_apart, float(np.average(bottoms - tops, weights=weights)))
    found: list[float] = []
    peak = floor = 0
    for index, value in enumerate(cover):
        is_deep = cover[floor] <= 0.25 * min(cover[peak], value) and value > 0.08 * cover.max() < cover[peak]
        if is_deep and floor > peak and levels[floor] - (found[-1] if found else levels[0]) >= 0.8 * least_apart:
            found.append(float(levels[floor]))
            peak = floor = index
        elif value > cover[peak]:
            peak = floor = index
        elif value < cover[floor]:
            floor = index
    return found
