"""Floors under the published figures. The figures themselves, and all times, are the benchmarks'."""

import json
import subprocess
import sys

import numpy as np
import pytest
from making import run, some_shelves, texts

from shelfread import Catalog, CrfReader, Reader
from shelfread.evaluate.shelves import labelled_photos, price_scores, word_scores
from shelfread.evaluate.words import accuracies, read_crops
from shelfread.media.video import file_frames


@pytest.fixture(scope="module")
def photos(data):
    return labelled_photos(data / "shelves")


@pytest.fixture(scope="module")
def readings(reader, photos):
    return list(reader.read_many(photo.path for photo in photos))


def test_words_on_real_shelves(photos, readings):
    fast, off = (
        word_scores(photos, readings),
        word_scores(photos, list(Reader(prior="off").read_many(photo.path for photo in photos))),
    )
    assert fast["F1"] > max(72, off["F1"] + 5)
    assert max(fast["calibration error"], off["calibration error"]) < 0.05


def test_prices_on_real_shelves(photos, readings):
    scores = price_scores(photos, readings)
    assert (scores["precision"] > 88, scores["recall"] > 65) == (True, True), scores


@pytest.mark.parametrize(("option", "ours"), [([], word_scores), (["--prices"], price_scores)])
def test_our_scorer_agrees_with_the_reference(data, photos, readings, tmp_path, option, ours):
    (tmp_path / "r.jsonl").write_text("\n".join(reading.to_json() for reading in readings), "utf-8")
    command = [
        sys.executable,
        data.parent / "bench/score.py",
        data / "shelves/labels.jsonl",
        tmp_path / "r.jsonl",
        *option,
    ]
    assert json.loads(subprocess.check_output(command))["f1"] == pytest.approx(
        ours(photos, readings)["F1"], abs=0.3 + 0.7 * len(option)
    )


def test_cropped_words(data, reader):
    found = accuracies(read_crops(data / "words/svt-test.zip")[::5], reader, CrfReader())
    assert found["CRF, node-specific"] > 68
    assert found["neural, strict"] > 95 > found["CRF, node-specific, before the snap"]


def test_the_repetition_experiment(data, tmp_path):
    some_shelves(tmp_path, "webmarket-283")
    lines = run("eval", "repetition", tmp_path, "--curves", tmp_path / "curves.svg").stdout.splitlines()[3:]
    precision = {" ".join(line.split()[:-3]): float(line.split()[-1]) for line in lines}
    assert (
        precision["network --prior fast"]
        > precision["network OURSFULL"]
        > max(precision["SWT no prior"], precision["MSER no prior"])
        > 5
    )
    assert "recall" in (tmp_path / "curves.svg").read_text()


def test_the_character_classifier_trains_again(data, tmp_path):
    run("train", "characters", data / "words/ic03-train.zip", "-o", tmp_path / "c.npz")
    assert (
        accuracies(read_crops(data / "words/ic03-test.zip")[::10], Reader(), CrfReader(tmp_path / "c.npz"))[
            "CRF, bigram"
        ]
        > 70
    )


def test_real_catalogues(data):
    american, norwegian = (
        Catalog.load(data / "catalogs" / name) for name in ("instacart_products.csv", "norgesgruppen.csv")
    )
    assert (len(american), american.entries[0][:2]) == (49_688, ("Chocolate Sandwich Cookies", "1"))
    assert norwegian.match([], "", "8445290227805")[0].name.startswith("COFFEE MATE")


def test_a_phones_clip_is_upright_and_read(data, reader):
    assert np.shape(next(file_frames(data / "video/aisle_1.mp4"))[0]) == (1024, 576, 3)
    assert {"FERRERO", "LINDOR"} <= set(texts(reader.read(data / "video/aisle_1.mp4")))
