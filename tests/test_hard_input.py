"""Damaged and outsized input, and a machine that fails: each gives a result, or an error that names the cause."""

import copy
import io
import itertools
import json
import os
import random
import re
import resource
import subprocess
from contextlib import suppress
from decimal import Decimal

import numpy as np
import openpyxl
import pillow_heif
import pyarrow.parquet
import pytest
import python_calamine
from hypothesis import example, given
from hypothesis import strategies as st
from making import COMMAND, blank, film, label, run, save
from PIL import ExifTags, Image

from shelfread import Catalog, Failure, Lexicon, Pattern, PictureError, ShelfreadError, load, tables
from shelfread.export import coco, drawing, text
from shelfread.export.schema import write_parquet
from shelfread.media import video
from shelfread.media.pictures import load_picture, position_of
from shelfread.results import Alternative, Barcode, Group, Price, Product, Reading, UnitPrice, Word
from shelfread.shelf.amounts import parse_amount
from shelfread.shelf.listings import read_items

SMALL = label("Tea", 20, 64, 48)
QUAD = (4.0, 4.0), (40.0, 4.0), (40.0, 20.0), (4.0, 20.0)
TEA = Word("Tea", QUAD, 0.9, 0, (Alternative("Sea", 0.1),))
READING = Reading(
    *("a.jpg", 64, 48, "stub"),
    words=(TEA, TEA),
    groups=(Group("Tea", 2),),
    prices=(Price(Decimal("2.49"), "EUR", 1, QUAD, 0.9, QUAD, UnitPrice(Decimal(5), "kg"), Decimal(3), "Tea", 0),),
    products=(Product("Tea", "A1", 0.9, 1, (QUAD,), 0, 0, Decimal("2.29")),),
    barcodes=(Barcode("4006381333931", "EAN13", QUAD),),
    doubtful=(TEA,),
)


def damaged(data, count):
    """Copies with a few bytes overwritten; one in five is cut short too."""
    chance = random.Random(0)
    for number in range(count):
        spoiled = bytearray(data)
        for _ in range(chance.choice([1, 2, 8])):
            place, patch = chance.randrange(len(data)), chance.choice([chance.randbytes(1), b"\0" * 4, b"\xff" * 4])
            spoiled[place : place + len(patch)] = patch
        yield bytes(spoiled if number % 5 else spoiled[: chance.randrange(len(data))])


def outcome(read, path):
    """What was read, or None after an error that names the file and a cause."""
    try:
        return read(path)
    except ShelfreadError as error:
        message = str(error)
    assert re.match(rf"{re.escape(str(path))}(, row \d+)?: \S", message)
    return None


def limited(kind, most):
    """Options for `run`. Under a limit on files, Python would leave cut-off bytecode behind."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most)), "env": environment}


@pytest.fixture
def photo(tmp_path):
    return save(label("Bread"), tmp_path / "a.png")


def test_any_jumble_of_a_prices_parts_gives_a_positive_amount_or_none():
    chance, parts = random.Random(0), [*"0159.,:-' /x$€£¢p٣²İ\n(", "kr", "kg", "for", "per", "--", "000", "fl oz"]
    for _ in range(20_000):
        amount = parse_amount(*("".join(chance.choices(parts, k=chance.randint(0, 6))) for _ in range(3)))
        assert amount is None or amount.value > 0


@pytest.mark.filterwarnings("ignore:Possible:FutureWarning")
def test_a_pattern_is_refused_or_matches_as_pythons_does():
    chance = random.Random(0)
    parts = [*"a1-]é .*+?|()[^${},", *("\\" + c for c in "dwWs-\\]1Z"), "{2}", "{,2}", "{1,}", "(?:", "[a-z]", "[^a]"]
    words = ["".join(word) for length in range(4) for word in itertools.product("a1-]é", repeat=length)]
    for _ in range(250):
        regex = "".join(chance.choices(parts, k=chance.randint(1, 5)))
        with suppress(ShelfreadError):
            assert list(filter(Pattern(regex).matches, words)) == [w for w in words if re.fullmatch(regex, w, re.A)]


CELLS = "Green Tea", "", "1", "2,5", "1e308", "1e999999999", "-1", "٣", "²", '"', "nan", "…", "9" * 400, "5 kg"


@given(
    header=st.permutations(["name", "price", "weight"]),
    rows=st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=4),
    separator=st.sampled_from(";\t|,"),
)
@example(["name", "weight"], [["Tea", "1e308"], ["Salt", "1e308"]], ";")
@example(["name", "price"], [["Tea", "1e999999999"]], ";")
def test_any_table_gives_usable_numbers_or_a_clear_error(tmp_path, header, rows, separator):
    (path := tmp_path / "a.csv").write_text("\n".join(map(separator.join, [header, *rows])), "utf-8")
    outcome(read_items, path)
    if lexicon := outcome(Lexicon.load, path):
        assert np.exp(lexicon.entries.log_shares).sum() == pytest.approx(1)
    if catalog := outcome(Catalog.load, path):
        assert np.isfinite([float(entry.price or 0) for entry in catalog.entries]).all()


def write_table(path):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active["A1"], book.active["A2"], book.active["A3"] = "name", "Tea", "Salt"
        book.save(path)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.table({"name": ["Tea", "Salt"]}), path)
    else:
        path.write_text("name\nTea\nSalt\n")
    return path


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_damaged_tables(tmp_path, name):
    for data in damaged(write_table(path := tmp_path / name).read_bytes(), 60):
        path.write_bytes(data)
        outcome(Catalog.load, path)


def test_a_panic_of_the_spreadsheet_library_is_an_error(tmp_path, monkeypatch):
    """Damaged XLS files cause one."""

    class Workbook:
        def from_path(self):
            raise type("PanicException", (BaseException,), {})("index out of range")

    monkeypatch.setattr(python_calamine, "CalamineWorkbook", Workbook)
    assert outcome(Catalog.load, write_table(tmp_path / "a.xlsx")) is None


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
def test_a_table_is_read_up_to_its_limit(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(tables, limit, 3)
    assert len(Catalog.load(write_table(tmp_path / name))) == 2
    monkeypatch.setattr(tables, limit, 2)
    with pytest.raises(ShelfreadError, match=f"{name}: .*row 3 .*the limit"):
        Catalog.load(tmp_path / name)


def test_small_files_that_unpack_to_huge_tables_and_one_with_no_end(tmp_path, photo):
    (book := openpyxl.Workbook()).active["XFD1048576"] = "Tea"
    book.save(tmp_path / "corner.xlsx")
    (tmp_path / "ragged.csv").write_text("a,1\n" * 20_000 + "," * 24_000)
    for path in (tmp_path / "corner.xlsx", tmp_path / "ragged.csv", "/dev/zero"):
        done = run("read", photo, "--lexicon", path, code=1, **limited(resource.RLIMIT_DATA, 2 << 30))
        assert re.search(f"{re.escape(str(path))}: .*limit", done.stderr)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize(
    "value", [None, -1, 0, 10**30, "", "NaN", "1e999999999", "\ud800", [], [[0, 0]] * 4], ids=ascii
)
def test_a_saved_result_with_any_field_changed_is_refused_or_converts(tmp_path, value):
    whole, path = json.loads(READING.to_json()), tmp_path / "r.jsonl"
    for *parents, key in filter(None, places(whole)):
        part = fields = copy.deepcopy(whole)
        for parent in parents:
            part = part[parent]
        part[key] = value
        path.write_text(json.dumps(fields))
        for reading in outcome(lambda path: list(load(path)), path) or ():
            for convert in (text.as_text, text.prices_table, text.products_table):
                convert(reading)
            reading.find("tea")
            json.loads("".join(coco.as_coco([reading])))
            write_parquet([reading], io.BytesIO())
            for draw in (drawing.draw_words, drawing.draw_shelf):
                draw(drawing.Canvas(SMALL, 64), reading)


def test_damaged_saved_results(tmp_path):
    for data in damaged(READING.to_json().encode(), 200):
        (tmp_path / "r.jsonl").write_bytes(data)
        outcome(lambda path: list(load(path)), tmp_path / "r.jsonl")


def test_parquet_keeps_a_windows_path_that_looks_like_an_escape():
    write_parquet([Failure("C:\\udc\\a.jpg", "damaged"), Failure("\\\udce9.jpg", "damaged")], file := io.BytesIO())
    assert pyarrow.parquet.read_table(file)["source"].to_pylist() == ["C:\\udc\\a.jpg", "\\\\udce9.jpg"]


def test_an_item_that_is_not_unicode_is_drawn(tmp_path, photo):
    assert "not found" not in run("find", os.fsdecode(b"bread \xe9"), photo, "--draw", tmp_path).stdout


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.png"])
def test_damaged_exif_does_not_cost_the_picture(tmp_path, name):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 3
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:11:03 10:15:00"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 30.0, 0.0), 3: "W", 4: (2.0, 15.0, 0.0)})
    for tags in damaged(exif.tobytes()[6:], 300):
        path = save(SMALL[:8, :8], tmp_path / name, exif=b"Exif\0\0" + tags)
        assert load_picture(path).pixels.shape == (8, 8, 3)
        position_of(str(path))


@pytest.mark.parametrize("size", [(1_000_001, 1), (1, 1_000_001)])
def test_a_picture_with_an_endless_side_is_refused(tmp_path, size):
    Image.new("1", size).save(tmp_path / "a.png")
    with pytest.raises(PictureError, match=r"a\.png: .*1,000,000 pixels a side"):
        load_picture(tmp_path / "a.png")


def test_a_picture_too_large_for_the_memory_does_not_stop_the_rest(tmp_path, photo):
    Image.new("1", (15_800, 15_800)).save(tmp_path / "huge.png", compress_level=1)
    cap = limited(resource.RLIMIT_DATA, 900 << 20)
    done = run("read", tmp_path / "huge.png", photo, "--threads", 1, code=1, **cap)
    assert "huge.png: not enough memory" in done.stderr
    assert "Bread" in done.stdout


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx-vp9"), ("a.avi", "libx264"), ("a.mts", "libx264")]
)
def test_damaged_videos(tmp_path, name, codec):
    for data in damaged(film([SMALL] * 4, path := tmp_path / name, codec, rotation=90).read_bytes(), 120):
        path.write_bytes(data)
        outcome(lambda path: list(video.file_frames(path)), path)


def test_a_display_matrix_with_no_angle_turns_nothing(tmp_path):
    data = bytearray(film([SMALL] * 2, path := tmp_path / "a.mp4", rotation=90).read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 32] = bytes(32)
    path.write_bytes(data)
    assert [pixels.shape for pixels, _ in video.file_frames(path)] == [SMALL.shape] * 2


@pytest.mark.parametrize("before", [0, 12])
def test_the_limit_on_frames_holds_to_the_end_of_a_video(tmp_path, monkeypatch, before):
    monkeypatch.setattr(video, "MAX_PIXELS", 64 * 48)
    parts = [film(frames, tmp_path / "a.mts").read_bytes() for frames in ([SMALL] * before, [blank(96, 64)]) if frames]
    (tmp_path / "a.mts").write_bytes(b"".join(parts))
    with pytest.raises(PictureError, match=r"a\.mts: .*larger than the limit"):
        list(video.file_frames(tmp_path / "a.mts"))


def test_drawings_that_fill_the_disk_do_not_cost_the_results(tmp_path, photo):
    clip, folder = film([label("Honey")] * 8, tmp_path / "a.mp4"), tmp_path / "drawings"
    done = run("read", clip, photo, "--draw", folder, code=1, **limited(resource.RLIMIT_FSIZE, 1000))
    assert [line for line in done.stdout.splitlines() if line.isalpha()] == ["Honey", "Bread"]
    assert re.findall(r"a\.shelfread\.(\w+): File too large", done.stderr) == ["mp4", "jpg"]
    assert not list(folder.iterdir())


def test_a_run_that_fills_the_disk_keeps_the_old_output_and_can_be_resumed(tmp_path, photo):
    (output := tmp_path / "r.jsonl").write_text("old")
    arguments = "read", *[photo] * 8, "-o", output
    assert "File too large" in run(*arguments, code=1, **limited(resource.RLIMIT_FSIZE, 1000)).stderr
    assert output.read_text() == "old"
    run(*arguments, "--resume")
    assert [reading.text for reading in load(output)] == ["Bread"] * 8


def test_closed_standard_streams(tmp_path, photo):
    subprocess.run(
        [*COMMAND, "read", photo, "-o", tmp_path / "a.txt"], check=True, preexec_fn=lambda: os.closerange(0, 3)
    )
    assert (tmp_path / "a.txt").read_text() == "Bread\n"


def test_a_list_from_find_print0_with_a_loop_of_links(tmp_path, photo):
    (loop := tmp_path / "loop.jpg").symlink_to(loop)
    done = run("read", "-", "--draw", tmp_path, input=f"{loop}\0{photo}\0", code=1)
    assert "loop.jpg: Too many levels" in done.stderr
    assert "Bread" in done.stdout


def test_a_heic_whose_metadata_has_a_damaged_type_is_read(tmp_path):
    """Older HEIF bindings crash the process on it."""
    (exif := Image.Exif())[ExifTags.Base.Make] = "Camera"
    pillow_heif.from_pillow(Image.fromarray(label("Bread"))).save(path := tmp_path / "a.heic", exif=exif.tobytes())
    path.write_bytes(path.read_bytes().replace(b"Exif", b"\xff" * 4, 1))
    assert run("read", path).stdout == "Bread\n"


def test_an_endless_saved_result_is_refused(tmp_path):
    with (tmp_path / "endless.jsonl").open("wb") as file:
        file.truncate(8 << 30)
    assert "endless.jsonl: line 1" in (errors := run("read", tmp_path / "endless.jsonl", code=1).stderr)
    assert "past the limit" in errors
