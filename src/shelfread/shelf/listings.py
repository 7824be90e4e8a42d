"""Reads a catalogue's rows and a shopping list's items from the files that people keep them in."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from shelfread.errors import ShelfreadError
from shelfread.shelf.terms import terms_of
from shelfread.tables import HEADER_WITHIN, Table, header_form, number_in, read_table

NAMES = (
    "productname",
    "name",
    "itemname",
    "product",
    "item",
    "title",
    "description",
    "artikel",
    "bezeichnung",
    "produit",
    "nom",
    "nombre",
    "navn",
)
HEADERS = {
    "name": NAMES,
    "id": ("id", "productid", "itemid", "sku", "articlenumber", "itemnumber", "artikelnummer", "code", "plu"),
    "brand": ("brand", "brands", "brandname", "manufacturer", "marke", "marque", "marca"),
    "barcode": ("barcode", "ean", "ean13", "gtin", "gtin13", "gtin14", "upc", "eancode", "code"),
    "size": ("size", "packsize", "netcontent", "netweight", "weight", "volume", "quantity", "inhalt"),
    "price": ("price", "sellingprice", "retailprice", "shelfprice", "preis", "prix", "precio", "pris"),
}
NO_VALUE = frozenset(("", "-", "n/a", "na", "null", "none", "nan", "#n/a"))
BULLET = re.compile(r"^(?:[-*•+]\s*)?(?:\[.?\]\s*|\d{1,3}[.)]\s+)?")


class Entry(NamedTuple):
    name: str
    id: str | None = None
    brand: str | None = None
    barcode: str | None = None
    size: str | None = None
    price: Decimal | None = None


def read_entries(path: Path, named: Mapping[str, str]) -> list[Entry]:
    table = read_table(path)
    start, columns = columns_of(table, named)
    entries = []
    for number, row in enumerate(table.rows[start:], start):
        cells = {role: cell for role, column in columns.items() if (cell := row[column]).lower() not in NO_VALUE}
        if "name" in cells:
            price, barcode = cells.pop("price", None), cells.pop("barcode", None)
            entries.append(
                Entry(
                    **cells,
                    barcode=barcode and barcode_in(barcode, table, number),
                    price=price_in(price, table, number) if price else None,
                )
            )
    return entries


def columns_of(table: Table, named: Mapping[str, str]) -> tuple[int, dict[str, int]]:
    """The first row of products, and each role's column."""
    if unknown := set(named) - set(HEADERS):
        raise ShelfreadError(f"no column can be a catalogue's {min(unknown)!r}; the roles are {', '.join(HEADERS)}")
    by_header = {role: [header_form(header)] for role, header in named.items() if not header.isdecimal()}
    start, columns = table.header(HEADERS | by_header, next(iter(by_header), "name"))
    if missing := set(by_header) - set(columns):
        raise ShelfreadError(f"{table.path}: no column is headed {named[min(missing)]!r}")
    width = len(table.rows[0]) if table.rows else 1
    if not columns and "name" not in named:
        columns = guessed_columns(table)
    columns |= {role: int(number) - 1 for role, number in named.items() if number.isdecimal()}
    if "name" not in columns or not all(0 <= column < width for column in columns.values()):
        raise ShelfreadError(
            f"{table.path}: cannot tell which of its {width} columns has the names; "
            "give --column name=HEADER or name=NUMBER"
        )
    return start, columns


def guessed_columns(table: Table) -> dict[str, int]:
    """With no header, one column of text is the names; whole numbers before it are ids, and long ones barcodes."""
    texts = table.text_columns() or [0]
    if len(texts) > 1:
        return {}
    columns, sample = {"name": texts[0]}, [row for row in table.rows[:1000] if row[texts[0]]]
    for column, cells in enumerate(zip(*sample, strict=True)):
        filled = [cell for cell in cells if cell]
        if filled and column != texts[0]:
            if not all(map(str.isdecimal, filled)) and all(map(str.isdecimal, filled[1:HEADER_WITHIN])):
                return {}  # a header in words that are not known here
            if all(cell.isdecimal() and len(cell) in (8, 12, 13, 14) for cell in filled):
                columns["barcode"] = column
            elif column == 0 and all(map(str.isdecimal, filled)):
                columns["id"] = column
    return columns


def barcode_in(cell: str, table: Table, row: int) -> str:
    if re.fullmatch(r"\d[.,]\d+e\+\d+", cell, re.IGNORECASE):
        raise table.error(row, f"the barcode {cell} has lost its digits; save that column as text")
    return re.sub(r"^[='\"]+|[\s\"-]|\.0$", "", cell)


def price_in(cell: str, table: Table, row: int) -> Decimal:
    try:
        return number_in(re.sub(r"^[^\d.,(-]{1,4}\.?|[.,]-+|[^\d)]{1,4}$", "", cell).strip())
    except ValueError:
        raise table.error(row, f"the price {cell!r} is not a number") from None


def items_in(lines: Iterable[str]) -> list[str]:
    """Without bullets, tick boxes, headings and repeats."""
    items = (BULLET.sub("", line.strip()).strip() for line in lines)
    return list(
        dict.fromkeys(item for item in items if terms_of(item) and not item.startswith("# ") and not item.endswith(":"))
    )


def read_items(path: Path) -> list[str]:
    """A shopping list: an item on each line, or a table with a column of names."""
    table = read_table(path)
    start, columns = table.header({"name": NAMES}, "name")
    chosen = [columns["name"]] if columns else table.text_columns() or [0]
    found = items_in(row[column] for row in table.rows[start:] for column in chosen)
    if not found:
        raise ShelfreadError(f"{path}: the list has no items")
    return found
