import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys

import jsonschema
import numpy as np
import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import COMMAND, ROOT, crop, label, run, save, wait_for
from PIL import ExifTags, Image
from pycocotools.coco import COCO

from shelfread import Failure, load
from shelfread.export.schema import json_schema
from shelfread.export.spreadsheet import as_csv


@pytest.fixture
def photos(tmp_path):
    for name, text in (("b.PNG", "Honey"), ("a.jpg", "Bread"), ("货架/a.jpg", "Pasta")):
        save(label(text), tmp_path / "photos" / name)
    (tmp_path / "photos" / "notes.txt").write_text("no picture")
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def saved(shelf_reading, tmp_path_factory):
    (path := tmp_path_factory.mktemp("saved") / "r.jsonl").write_text(shelf_reading.to_json(), "utf-8")
    return path


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shelfread", "--help"], capture_output=True, text=True, check=True
    )
    assert "prices" in done.stdout
    assert "numpy" not in done.stderr


def test_a_folder_in_order_with_drawings_and_nothing_on_stderr(photos):
    for _ in range(2):  # the drawings are not read the second time
        done = run("read", photos, "--draw", photos, "--threads", 1)
        assert ([line for line in done.stdout.split("\n") if line.isalpha()], done.stderr) == (
            ["Bread", "Honey", "Pasta"],
            "",
        )
    assert sorted(path.name for path in photos.glob("*.shelfread.jpg")) == [
        "a-2.shelfread.jpg",
        "a.shelfread.jpg",
        "b.shelfread.jpg",
    ]


def test_patterns_and_a_list_on_stdin(photos):
    assert (
        run("read", photos / "*.jpg").stdout == run("read", "-", input=f"{photos / 'a.jpg'}\r\n\n").stdout == "Bread\n"
    )


def test_a_name_that_is_not_unicode(photos):
    path = (photos / "a.jpg").rename(photos / os.fsdecode(b"caf\xe9.jpg"))
    run("read", path, "-o", photos / "r.jsonl")
    assert next(load(photos / "r.jsonl")).source == str(path)
    for name in ("r.csv", "r.parquet"):
        run("read", path, "-o", photos / name)
    run("report", path, "-o", photos / "r.html")


def test_a_bad_file_does_not_stop_the_rest(photos):
    done = run("read", photos / "notes.txt", photos / "a.jpg", "--format", "json", code=1)
    failed, read = map(json.loads, done.stdout.splitlines())
    assert "not a picture" in failed["error"]
    assert "notes.txt" in done.stderr
    assert read["words"][0]["text"] == "Bread"


@pytest.mark.parametrize(
    "arguments",
    [
        "read",
        "read a.jpg --strict",
        "read a.jpg --pattern (",
        "read a.jpg --resume",
        "read a.jpg --threads 0",
        "prices a.jpg --currency euros",
        "prices a.jpg --gps",
        "serve --host 192.0.2.1",
        "read r.jsonl --currency EUR",
    ],
)
def test_bad_usage_exits_with_2(arguments):
    assert "Error" in run(*arguments.split(), code=2).stderr


def test_inputs_and_old_outputs_are_kept(photos):
    before = (photos / "a.jpg").read_bytes()
    (photos / "link").symlink_to(photos / "a.jpg")
    assert "overwrite an input" in run("read", photos, "-o", photos / "link", code=1).stderr
    assert (
        "overwrite an input"
        in run("read", photos, "--lexicon", photos / "notes.txt", "-o", photos / "notes.txt", code=1).stderr
    )
    run("read", "missing.jpg", "-o", photos / "notes.txt", code=1)
    assert ((photos / "a.jpg").read_bytes(), (photos / "notes.txt").read_text()) == (before, "no picture")
    assert not list(photos.glob("*partial*"))


def test_a_full_disk_and_a_closed_pipe(photos):
    assert "No space left" in run("read", photos, "-o", "/dev/full", code=1).stderr
    process = subprocess.Popen([*COMMAND, "read", photos], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_terminal_gets_a_progress_bar(photos):
    terminal, its_end = pty.openpty()
    subprocess.run(
        [*COMMAND, "read", photos, "-o", photos / "r.csv"],
        stderr=its_end,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )
    assert b"a second" in os.read(terminal, 65536)


def test_resuming_after_kills_gives_the_file_of_an_unbroken_run(tmp_path):
    for number in range(60):
        save(label(f"Item {number}"), tmp_path / "photos" / f"{number:02}.png")
    (tmp_path / "photos" / "07.png").write_text("damaged")
    run("read", "photos", "-o", "whole.jsonl", cwd=tmp_path, code=1)
    (tmp_path / "r.jsonl").write_text("an old result")
    for lines in (3, 20):
        process = subprocess.Popen(
            [*COMMAND, "read", "photos", "-o", "r.jsonl", "--resume", "--threads", "1"],
            cwd=tmp_path,
            stderr=subprocess.DEVNULL,
        )
        wait_for(
            lambda lines=lines: any(
                path.read_bytes().count(b"\n") >= lines for path in tmp_path.glob("*.partial.jsonl")
            )
        )
        process.kill()
        process.wait()
        with next(tmp_path.glob("*.partial.jsonl")).open("a") as journal:
            journal.write('{"version": 1, "sou')
    assert (tmp_path / "r.jsonl").read_text() == "an old result"
    assert (
        "other options"
        in run("read", "photos", "-o", "r.jsonl", "--resume", "--prior", "off", cwd=tmp_path, code=1).stderr
    )
    assert "other sources" in run("read", "photos/3*", "-o", "r.jsonl", "--resume", cwd=tmp_path, code=1).stderr
    (tmp_path / "photos" / "00.png").write_text("it must not be read again")
    run("read", "photos", "-o", "r.jsonl", "--resume", cwd=tmp_path, code=1)
    assert (tmp_path / "r.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert not list(tmp_path.glob("*.partial.jsonl"))


@pytest.mark.parametrize("method", ["neural", "crf"])
def test_words(tmp_path, method):
    (tmp_path / "list.txt").write_text("Market\nGarden\n")
    path = save(crop("MARKET")[7:-7], tmp_path / "a.png")
    assert run("words", path, "--lexicon", tmp_path / "list.txt", "--strict", "--method", method).stdout == "Market\n"


def test_prices_pass_on_the_date_and_the_position_only_if_asked(shelf, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:11:03 10:15:00"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 30.0, 0.0), 3: "W", 4: (2.0, 15.0, 0.0)})
    path = save(shelf[:412], tmp_path / "a.jpg", exif=exif)
    plain, located = (
        next(csv.DictReader(io.StringIO(run("prices", path, "--format", "csv", "--currency", "eur", *more).stdout)))
        for more in (["--draw", tmp_path], ["--gps"])
    )
    assert (plain["date"], plain["amount"], plain["currency"], plain["per"], plain["discounted"]) == (
        "2026-11-03",
        "2.49",
        "EUR",
        "unit",
        "false",
    )
    assert located == plain | {"latitude": "48.5", "longitude": "-2.25"} != plain
    assert not Image.open(tmp_path / "a.shelfread.jpg").getexif()


def test_products_with_a_catalogue(shelf_file, tmp_path):
    (tmp_path / "c.csv").write_text("Nr,Tuote,Hinta\nA3,Solana Curry Ketchup,2.79\n")
    done = run(
        "products",
        shelf_file,
        "--catalog",
        tmp_path / "c.csv",
        "--column",
        "name=Tuote",
        "--column",
        "price=Hinta",
        "--column",
        "id=1",
    )
    assert [line for line in done.stdout.splitlines() if "differs: 2.79" in line and "A3" in line]


def test_find_in_saved_results(saved, tmp_path):
    done = run("find", "oat milk, custard", saved, "--draw", tmp_path)
    assert done.stdout.endswith("shelf.jpg, second shelf from the top, left, 3 facings, 1.95\ncustard: not found\n")
    assert (tmp_path / "shelf.shelfread.jpg").exists()
    assert [
        len(json.loads(line)["places"])
        for line in run("find", "ketchup; tea", saved, "--format", "json").stdout.splitlines()
    ] == [2, 0]
    assert "tea,false" in run("find", "tea", saved, "--format", "csv").stdout


def test_nothing_is_called_missing_if_nothing_was_read():
    assert run("find", "tea", "missing.jpg", code=1).stdout == ""
    assert "list.txt" in run("find", "list.txt", "missing.jpg", code=1).stderr


def test_saved_results_convert_as_a_new_reading_would(saved, shelf_file):
    assert run("read", saved, "--format", "csv").stdout == run("read", shelf_file, "--format", "csv").stdout


def test_coco_opens_in_pycocotools(saved, shelf_reading, tmp_path):
    run("read", saved, "--format", "coco", "-o", tmp_path / "coco.json")
    coco = COCO(tmp_path / "coco.json")
    words = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["word"])))
    assert [word["text"] for word in words] == [word.text for word in shelf_reading.words]
    assert coco.annToMask(words[0]).sum() == pytest.approx(words[0]["area"], rel=0.1)


def test_parquet_and_rows_go_into_pandas(saved, shelf_reading, tmp_path):
    run("read", saved, "-o", tmp_path / "r.parquet")
    assert pandas.read_parquet(tmp_path / "r.parquet").prices[0][0]["amount"] == "2.49"
    assert pandas.DataFrame(shelf_reading.rows("products")).facings.sum() == 16


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_keeps_text_as_text(tmp_path):
    cells = ["=1+1", "+cmd", "@SUM(A1)", "0036000291452", "4006381333931", "12E3", "1/2", 'Café, "Luna"']
    (tmp_path / "a.csv").write_bytes("".join(as_csv(["text"], [{"text": cell} for cell in cells])).encode())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "a.csv"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    opened = [value for (value,) in openpyxl.load_workbook(tmp_path / "a.xlsx", data_only=True).active.values]
    assert [value.removeprefix("'") for value in opened] == ["text", *cells]


@given(st.text(st.characters(exclude_characters="\0"), min_size=1))
def test_no_cell_is_a_formula_but_quoted_digits(text):
    _, (cell,) = csv.reader(io.StringIO("".join(as_csv(["text"], [{"text": text}])), newline=""))
    assert cell == f'="{text}"' if cell[0] == "=" else cell.lstrip()[:1] not in tuple("=+-@") and cell.endswith(text)


def test_the_published_schema_is_current_and_fits(shelf_reading):
    schema = json.loads((ROOT / "docs/result.schema.json").read_text("utf-8"))
    assert schema == json.loads(json.dumps(json_schema()))
    for result in (shelf_reading, Failure("a.jpg", "damaged")):
        jsonschema.validate(json.loads(result.to_json()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"version": 1, "source": "a.jpg"}, schema)


def test_a_notebook_shows_the_picture(reader, shelf, shelf_reading):
    for reading in (shelf_reading, reader.read(shelf)):
        assert np.abs(np.array(Image.open(io.BytesIO(reading._repr_jpeg_()))) - 0.8 * shelf).mean() < 25
