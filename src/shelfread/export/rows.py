"""A reading as flat rows, for CSV and for data frames."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from shelfread.results import Place, Price, Product, Quad, Reading, Seen

Row = dict[str, Any]
WHERE = "left", "top", "right", "bottom", "seconds"
COLUMNS = {
    "words": ("source", "text", "confidence", "group", *WHERE),
    "prices": (
        "source",
        "date",
        "barcode",
        "product",
        "amount",
        "currency",
        "quantity",
        "per",
        "discounted",
        "former",
        "unit_price",
        "unit",
        "label",
        "confidence",
        *WHERE,
    ),
    "products": (
        "source",
        "name",
        "id",
        "barcode",
        "row",
        "facings",
        "share",
        "amount",
        "currency",
        "listed_price",
        "price_differs",
        "confidence",
        "flaws",
        *WHERE,
    ),
    "finds": ("item", "found", "source", "place", "text", "score", *WHERE),
}


def where(quads: tuple[Quad, ...], seen: Seen | None) -> tuple[float | None, ...]:
    xs, ys = zip(*(point for quad in quads for point in quad), strict=True)
    return min(xs), min(ys), max(xs), max(ys), seen.best if seen else None


def word_cells(reading: Reading) -> Iterator[tuple]:
    for word in reading.words:
        yield reading.source, word.text, word.confidence, word.group, *where((word.quad,), word.seen)


def price_cells(reading: Reading) -> Iterator[tuple]:
    product_of = {product.price: product for product in reading.products}
    for index, price in enumerate(reading.prices):
        product, unit = product_of.get(index), price.unit_price
        yield (
            reading.source,
            reading.taken and reading.taken.date().isoformat(),
            barcode(reading, product or price),
            product and product.name,
            price.amount,
            price.currency,
            price.quantity,
            price.per or "unit",
            price.former is not None,
            price.former,
            unit and unit.amount,
            unit and unit.per,
            price.label,
            price.confidence,
            *where((price.tag,), price.seen),
        )


def product_cells(reading: Reading) -> Iterator[tuple]:
    facings = sum(len(product.facings) for product in reading.products)
    for product in reading.products:
        price = None if product.price is None else reading.prices[product.price]
        yield (
            reading.source,
            product.name,
            product.id,
            barcode(reading, product),
            product.row,
            len(product.facings),
            round(len(product.facings) / facings, 3),
            price and price.amount,
            price and price.currency,
            product.listed_price,
            differs(price, product.listed_price),
            product.confidence,
            " ".join(reading.flaws) or None,
            *where(product.facings, product.seen),
        )


def barcode(reading: Reading, owner: Price | Product) -> str | None:
    return None if owner.barcode is None else reading.barcodes[owner.barcode].text


def differs(price: Price | None, listed: Decimal | None) -> bool | None:
    return None if price is None or listed is None else abs(price.amount / price.quantity - listed) >= Decimal("0.005")


CELLS: dict[str, Callable[[Reading], Iterator[tuple]]] = {
    "words": word_cells,
    "prices": price_cells,
    "products": product_cells,
}


def rows_of(reading: Reading, kind: str) -> list[Row]:
    if kind not in CELLS:
        raise ValueError(f"rows are of {', '.join(CELLS)}, not {kind!r}")
    return [dict(zip(COLUMNS[kind], cells, strict=True)) for cells in CELLS[kind](reading)]


def find_row(item: str, source: str | None, place: Place | None) -> Row:
    cells = (place.description, place.text, place.score, *where(place.quads, place.seen)) if place else (None,) * 8
    return dict(zip(COLUMNS["finds"], (item, place is not None, source, *cells), strict=True))
