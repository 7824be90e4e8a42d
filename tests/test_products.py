from decimal import Decimal

import cv2
import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shelfread import Catalog, Entry, Reading, ShelfreadError, Word
from shelfread.demo import DEMO, Stock, render_shelf
from shelfread.results import Alternative
from shelfread.shelf.listings import read_items
from shelfread.shelf.terms import terms_of
from shelfread.tables import number_in

ENTRIES = [
    Entry("Tomato Ketchup", "A1", "Solana", "4006381333931", "500 g", Decimal("2.49")),
    Entry("Tomato Ketchup", "A2", "Solana", None, "1 kg", Decimal("3.99")),
    Entry("Curry Ketchup", "A3", "Solana", None, "750 g", Decimal("2.79")),
    Entry("Mild Roast", "C1", "Café Luna", "036000291452", "250 g", Decimal("1299.00")),
    Entry("Oat Milk", "M1", "Havre", None, "1 l", None),
]
HEADER = ["SKU", "Product Name", "Brand", "EAN", "Size", "Price (EUR)"]
ROWS = [[e.id, e.name, e.brand, e.barcode or "", e.size, "" if e.price is None else str(e.price)] for e in ENTRIES]


def test_products_without_a_catalogue(shelf_reading):
    found = [(p.row, p.name, len(p.facings), str(shelf_reading.prices[p.price].amount)) for p in shelf_reading.products]
    assert found == [
        (number, f"{s.brand} {s.name} {s.size}", s.facings, s.price) for number, row in enumerate(DEMO, 1) for s in row
    ]


def test_sizes_of_one_product_stay_apart(reader):
    reading = reader.read(
        render_shelf([[Stock("SOLANA", "Ketchup", "250g", "1.49", 2), Stock("SOLANA", "Ketchup", "750g", "2.99", 3)]])
    )
    assert [len(product.facings) for product in reading.products] == [2, 3]


def test_rows_need_no_tags_and_a_product_with_none_has_none(reader):
    reading = reader.read(
        render_shelf([[Stock("Havre", name, "1L", "", 3)] for name in ("Oat Milk", "Rice Drink", "Soy Cream")])
    )
    assert [(product.row, len(product.facings), product.price) for product in reading.products] == [
        (1, 3, None),
        (2, 3, None),
        (3, 3, None),
    ]


def test_a_catalogue_tells_variants_apart_and_does_not_guess(reader, shelf):
    reading = reader.read(shelf, catalog=Catalog(ENTRIES))
    assert [product.id for product in reading.products] == ["A1", "A3", None, "M1", "C1", None]
    assert [(row["price_differs"], row["share"]) for row in reading.rows("products")[:3]] == [
        (False, 0.25),
        (True, 0.125),
        (None, 0.125),
    ]
    assert "SOLANA" in reading.text


def test_a_barcode_matches_whatever_its_leading_zeros():
    assert Catalog(ENTRIES).match([], "", "0036000291452")[0].id == "C1"


def test_two_rows_that_fit_equally_are_no_match():
    assert Catalog(ENTRIES).match([(text, 0.99, 1) for text in ("SOLANA", "Tomato", "Ketchup")], "", None)[0] is None


def test_flaws(reader, shelf, shelf_reading):
    assert (
        shelf_reading.flaws,
        reader.read(shelf // 6).flaws,
        reader.read(cv2.GaussianBlur(shelf, (0, 0), 7)).flaws,
    ) == ((), ("dark",), ("blurred",))


def test_catalogues_in_every_format(tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, [HEADER, *ROWS])), "utf-8")
    german = [[*row[:5], row[5].replace(".", ",").replace("1299", "1.299") + " €" * bool(row[5])] for row in ROWS]
    (tmp_path / "b.csv").write_text(
        "\r\n".join(map(";".join, [["Assortment"], [], HEADER, *german, [""] * 6])), "cp1252"
    )
    (tmp_path / "c.tsv").write_text("\n".join(map("\t".join, [HEADER, *ROWS])), "utf-16")
    book = openpyxl.Workbook()
    for row in [["Assortment"], HEADER, *([*row[:5], float(row[5]) if row[5] else None] for row in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    pyarrow.parquet.write_table(pyarrow.table(list(map(list, zip(*ROWS, strict=True))), HEADER), tmp_path / "e.parquet")
    for path in tmp_path.iterdir():
        assert Catalog.load(path).entries == ENTRIES, path.name


def test_columns_with_no_header_or_an_unusual_one(tmp_path):
    (tmp_path / "bare.csv").write_text("1,Green Tea,61\n2,Sea Salt,104\n")
    assert Catalog.load(tmp_path / "bare.csv").entries == [Entry("Green Tea", "1"), Entry("Sea Salt", "2")]
    (tmp_path / "odd.csv").write_text("Tuote,Hylly\nGreen Tea,North\n")
    with pytest.raises(ShelfreadError, match="--column name="):
        Catalog.load(tmp_path / "odd.csv")
    assert Catalog.load(tmp_path / "odd.csv", {"name": "tuote"}).entries == [Entry("Green Tea")]


@pytest.mark.parametrize(("row", "cause"), [("Tea,4.00638E+12,1", "lost its digits"), ("Tea,,ask us", "not a number")])
def test_a_spoiled_cell_is_named(tmp_path, row, cause):
    (tmp_path / "a.csv").write_text(f"name,ean,price\n{row}\n")
    with pytest.raises(ShelfreadError, match=rf"a\.csv, row 2: .*{cause}"):
        Catalog.load(tmp_path / "a.csv")


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".xlsx", ".parquet"])
@given(content=st.binary(max_size=40) | st.text('name,price;\t"\n\r1.€-', max_size=60).map(str.encode))
def test_any_file_gives_a_catalogue_or_a_clear_error(tmp_path, suffix, content):
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    try:
        outcome = len(Catalog.load(path))
    except ShelfreadError as error:
        outcome = str(path) in str(error)
    assert outcome


@given(st.integers(0, 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_in_any_convention(cents, marks):
    value = Decimal(cents).scaleb(-2)
    assert number_in(f"{value:,}".translate(str.maketrans(",.", marks))) == value


def test_terms():
    assert terms_of("Café-Luna's 0,5 L") == terms_of("CAFE LUNAS 50cl") == ["cafe", "lunas", "500ml"]


@pytest.mark.parametrize(
    ("item", "description"),
    [
        ("oat milk", "second shelf from the top, left, 3 facings, 1.95"),
        ("2 x OATMILK", "second shelf from the top, left, 3 facings, 1.95"),
        ("oat mlik 1l", "second shelf from the top, left, 3 facings, 1.95"),
        ("ketchup", "top shelf, left, 4 facings, 2.49"),
        ("curry ketchpu", "top shelf, middle, 2 facings, 2.99"),
        ("wild roast", "second shelf from the top, right, 2 facings, 4.79"),
    ],
)
def test_find(shelf_reading, item, description):
    assert shelf_reading.find(item)[0].description == description


@pytest.mark.parametrize("item", ["custard", "curry mustard", "ketchup 250g", "goat milk", "", "?"])
def test_find_does_not_invent(shelf_reading, item):
    assert shelf_reading.find(item) == []


def test_find_uses_alternatives_and_doubtful_words():
    quad = (10, 10), (60, 10), (60, 30), (10, 30)
    reading = Reading(
        None,
        300,
        300,
        "",
        words=(Word("Rise", quad, 0.95, None, (Alternative("Rice", 0.04),)),),
        doubtful=(Word("Marmolode", quad, 0.1),),
    )
    assert [reading.find(item)[0].description for item in ("rice", "marmalade")] == ["high up, left"] * 2


def test_a_tag_with_no_packs_is_told_apart(reader, shelf):
    emptied = shelf.copy()
    emptied[36:316, 1290:] = 45
    assert reader.read(emptied).find("dijon mustard")[0].description == "halfway up, right, only its tag, 1.79"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "oat milk\n\nketchup\n"),
        ("a.md", "# Saturday\n- [ ] oat milk\n2. ketchup\n"),
        ("a.txt", "oat milk, ketchup"),
        ("a.csv", "Qty;Item\n2;oat milk\n1;ketchup\n"),
    ],
)
def test_shopping_lists(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_items(tmp_path / name) == ["oat milk", "ketchup"]
