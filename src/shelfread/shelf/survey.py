"""The shelf stage: adds prices, barcodes and products to a reading of words."""

import dataclasses
from collections.abc import Sequence

from shelfread.geometry import best_rows, contained, distances, from_quads, grown
from shelfread.media.pyramid import Pyramid
from shelfread.results import Barcode, Price, Reading
from shelfread.shelf.barcodes import find_barcodes
from shelfread.shelf.catalog import Catalog
from shelfread.shelf.products import find_products
from shelfread.shelf.quality import flaws_of
from shelfread.workers import Workers


def surveyed(
    reading: Reading, prices: Sequence[Price], pyramid: Pyramid, catalog: Catalog | None, workers: Workers
) -> Reading:
    flaws = flaws_of(pyramid, [word.confidence for word in reading.words])
    barcodes = find_barcodes(pyramid, from_quads([price.tag for price in prices]), reading.words, workers)
    prices = with_barcodes(prices, barcodes)
    products = find_products(reading.words, prices, barcodes, catalog, pyramid)
    return dataclasses.replace(
        reading, prices=tuple(prices), products=tuple(products), barcodes=tuple(barcodes), flaws=flaws
    )


def with_barcodes(prices: Sequence[Price], barcodes: Sequence[Barcode]) -> list[Price]:
    tags, codes = from_quads([price.tag for price in prices]), from_quads([barcode.quad for barcode in barcodes])
    tag, code = contained(grown(tags, 0.15, 0.05), codes[:, :2])
    rows = best_rows(code, -distances(tags[tag], codes[code]))
    code_of = dict(zip(tag[rows].tolist(), code[rows].tolist(), strict=True))
    return [dataclasses.replace(price, barcode=code_of.get(index)) for index, price in enumerate(prices)]
