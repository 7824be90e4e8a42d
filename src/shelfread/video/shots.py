"""The results of a stretch of video, laid side by side so that products can be found as in a photo."""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from shelfread.geometry import best_rows, distances, from_quads, grown, near_pairs, quads_of
from shelfread.results import Barcode, Price, Product, Quad, Seen, Word
from shelfread.shelf.catalog import Catalog
from shelfread.shelf.products import find_products
from shelfread.video.motion import moved

MOST_ZOOM, MOST_WORDS = 2.5, 4000  # beyond these, one flat map no longer describes the shelf


@dataclass
class Shot:
    to_map: dict[float, np.ndarray] = field(default_factory=dict)  # from each frame that was read, by its time
    words: list[Word] = field(default_factory=list)
    prices: list[Price] = field(default_factory=list)

    def add_frame(self, time: float, motion: np.ndarray | None) -> None:
        last = next(reversed(self.to_map.values()), None)
        self.to_map[time] = np.eye(3) if last is None or motion is None else last @ np.linalg.inv(motion)

    @property
    def is_full(self) -> bool:
        stretch = np.linalg.svd(next(reversed(self.to_map.values()), np.eye(3))[:2, :2], compute_uv=False)
        return len(self.words) > MOST_WORDS or stretch[0] > MOST_ZOOM or stretch[1] < 1 / MOST_ZOOM

    def mapped(self, quad: Quad, seen: Seen | None) -> Quad:
        assert seen is not None
        return quads_of(moved(from_quads(quad), self.to_map[seen.best]))[0]

    def products(self, barcodes: list[Barcode], catalog: Catalog | None, size: tuple[int, int]) -> list[Product]:
        """Each product's facings are given in the frame that shows it most centrally."""
        words = [dataclasses.replace(word, quad=self.mapped(word.quad, word.seen)) for word in self.words]
        prices = [dataclasses.replace(price, tag=self.mapped(price.tag, price.seen)) for price in self.prices]
        times, to_frames = np.array(list(self.to_map)), np.linalg.inv(np.array(list(self.to_map.values())))
        products = []
        for product in find_products(words, prices, barcodes, catalog, None):
            facings = from_quads(product.facings)
            off_centre = np.abs((to_frames @ [*facings[:, :2].mean(0), 1])[:, :2] / size - 0.5).max(1)
            best, visible = int(off_centre.argmin()), times[off_centre <= max(off_centre.min(), 0.5)]
            seen = Seen(float(visible.min()), float(visible.max()), float(times[best]))
            products.append(
                dataclasses.replace(product, facings=tuple(quads_of(moved(facings, to_frames[best]))), seen=seen)
            )
        return products


@dataclass(eq=False)
class FollowedTag:
    box: np.ndarray  # of its digits, in the frame that was read last
    first: float
    last: float = 0.0
    best: dict[object, tuple[Price, float]] = field(default_factory=dict)  # the best view of each amount, and its time
    votes: dict[object, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, price: Price, time: float) -> None:
        self.box, self.last = from_quads(price.quad)[0], time
        self.votes[price.amount] += price.confidence**2
        earlier = self.best.get(price.amount, (price, time))
        best = max((price, time), earlier, key=lambda view: view[0].confidence + 0.002 * len(view[0].label or ""))
        barcode = earlier[0].barcode if price.barcode is None else price.barcode
        self.best[price.amount] = dataclasses.replace(best[0], barcode=barcode), best[1]

    def price(self) -> Price:
        amount = max(self.votes, key=self.votes.__getitem__)
        price, time = self.best[amount]
        confidence = round(price.confidence * self.votes[amount] / sum(self.votes.values()), 3)
        return dataclasses.replace(price, confidence=confidence, seen=Seen(self.first, self.last, time))


def follow_tags(tags: list[FollowedTag], prices: list[Price], time: float) -> None:
    known, boxes = np.array([tag.box for tag in tags]).reshape(-1, 5), from_quads([price.quad for price in prices])
    i, j = near_pairs(grown(boxes, 0.3, 0.5), known)
    rows = best_rows(i, -distances(boxes[i], known[j]))
    tag_of = dict(zip(i[rows].tolist(), j[rows].tolist(), strict=True))
    for index, price in enumerate(prices):
        if index not in tag_of:
            tags.append(FollowedTag(boxes[index], time))
        tags[tag_of.get(index, -1)].add(price, time)
