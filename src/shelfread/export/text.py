"""A reading as plain text: its words, and tables of its prices and products."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from shelfread import layout
from shelfread.export.frames import by_frame
from shelfread.geometry import contained, from_quads
from shelfread.recognize.alphabet import plain
from shelfread.results import Reading, Word


def as_text(reading: Reading) -> str:
    """A line for each line, and an empty one between blocks.

    A line that repeats shows its count where it first stands, and a block of nothing but such lines is not repeated.
    """
    blocks = [block for frame in by_frame(reading).values() for block in blocks_in(frame)]

    def identity(line: list[Word]) -> tuple[int, ...]:
        return tuple(-id(word) if word.group is None else word.group for word in line)

    counts, paragraphs = Counter(identity(line) for block in blocks for line in block), []
    shown: set[tuple[int, ...]] = set()
    for block in blocks:
        if shown.issuperset(map(identity, block)):
            continue
        lines = {}
        for line in block:
            name = identity(line)
            text = " ".join(word.text if word.group is None else reading.groups[word.group].text for word in line)
            lines[name] = f"{text} x{counts[name]}" if counts[name] > 1 and name not in shown else text
        shown.update(lines)
        paragraphs.append("\n".join(lines.values()))
    return "\n\n".join(paragraphs)


def blocks_in(frame: Reading) -> list[list[list[Word]]]:
    boxes, packs = from_quads([word.quad for word in frame.words]), np.full(len(frame.words), -1)
    regions = [quad for product in frame.products for quad in product.facings] + [price.tag for price in frame.prices]
    region, word = contained(from_quads(regions), boxes[:, :2])
    packs[word] = region
    texts = [word.text.lower() for word in frame.words]
    # Facings are drawn round the longer words, so a "2 L" at the end of a line may lie outside its own.
    for line in layout.unordered_lines(boxes, texts):
        if len(own := set(packs[line].tolist()) - {-1}) == 1:
            packs[[index for index in line if len(plain(texts[index])) < 2]] = own.pop()
    found = layout.blocks(boxes, texts, packs)
    return [[[frame.words[index] for index in line] for line in block] for block in found]


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, without those that are empty. Nothing if there are no rows."""
    cells = [["" if cell is None else " ".join(str(cell).split()) for cell in row] for row in rows]
    columns = [(header, *column) for header, *column in zip(headers, *cells, strict=True) if any(column)]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in zip(*columns, strict=True)
    )


def prices_table(reading: Reading) -> str:
    rows = (
        (
            price.spoken,
            price.currency,
            price.former,
            price.unit_price and f"{row['unit_price']}/{row['unit']}",
            f"{price.confidence:.2f}",
            row["seconds"],
            row["barcode"],
            row["product"],
            price.label,
        )
        for price, row in zip(reading.prices, reading.rows("prices"), strict=True)
    )
    headers = "price", "currency", "former", "unit price", "confidence", "seconds", "barcode", "product", "tag"
    return with_flaws(table(headers, rows) or "no prices", reading)


def products_table(reading: Reading) -> str:
    rows = (
        (
            row["row"],
            row["facings"],
            f"{row['share']:.0%}",
            None if product.price is None else reading.prices[product.price].spoken,
            f"differs: {row['listed_price']}" if row["price_differs"] else row["listed_price"],
            f"{row['confidence']:.2f}",
            row["seconds"],
            row["id"],
            row["name"],
        )
        for product, row in zip(reading.products, reading.rows("products"), strict=True)
    )
    headers = "shelf", "facings", "share", "price", "listed price", "confidence", "seconds", "id", "product"
    return with_flaws(table(headers, rows) or "no products", reading)


def with_flaws(text: str, reading: Reading) -> str:
    return "".join(f"This picture is too {flaw} to trust.\n" for flaw in reading.flaws) + text
