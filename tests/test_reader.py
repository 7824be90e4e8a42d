import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from making import blank, crop, label, texts
from paddle_folder import packaged_models, write_folder
from PIL import Image, ImageDraw, ImageFont

from shelfread import Failure, Lexicon, Reader, ShelfreadError, load
from shelfread.demo import write
from shelfread.models.loading import EMBEDDED

CHINESE_FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")


def test_a_words_quad_is_round_it(reader):
    (word,) = reader.read(label("KETCHUP")).words
    ink = np.argwhere(label("KETCHUP")[..., 0] < 128)[:, ::-1]
    assert np.allclose([word.quad[0], word.quad[2]], [ink.min(0), ink.max(0)], atol=8)
    assert word.confidence > 0.8


@pytest.mark.parametrize("size", [12, 13, 14, 20, 32])
def test_tightly_set_words_are_split(reader, size):
    reading = reader.read(label("WHOLE MILK 2 L", size))
    assert texts(reading) == ["WHOLE", "MILK", "2", "L"]
    assert reading.text == "WHOLE MILK 2 L"


@pytest.mark.parametrize("text", ["1.60", "2,09", "160"])
def test_separators_are_kept_and_not_invented(reader, text):
    assert texts(reader.read(label(text, blur=1.2))) == [text]


def test_widely_spaced_digits(reader):
    assert texts(reader.read(label("2     FOR     5"))) == ["2", "FOR", "5"]


@pytest.mark.parametrize("digit", "123456789")
def test_a_digit_alone(reader, digit):
    assert texts(reader.read(label(digit, 48))) == [digit]


@pytest.mark.parametrize("degrees", [30, 90, 135, 180, 270])
def test_any_angle(reader, degrees):
    turn = cv2.getRotationMatrix2D((250, 250), degrees, 1)
    reading = reader.read(
        cv2.warpAffine(label("Tomato Ketchup", 36, 500, 500), turn, (500, 500), borderValue=(240,) * 3)
    )
    assert texts(reading) == ["Tomato", "Ketchup"]


def test_vertical_words_beside_level_ones(reader):
    parts = [
        np.rot90(label(text, 36, 300, 300), turns) for text, turns in (("Coffee", 1), ("Butter", 0), ("Cheese", 3))
    ]
    assert set(texts(reader.read(np.hstack(parts)))) == {"Coffee", "Butter", "Cheese"}


def test_a_shelf_upside_down(reader, shelf, shelf_reading):
    reading = reader.read(shelf[::-1, ::-1])
    assert sorted(p.amount for p in reading.prices) == sorted(p.amount for p in shelf_reading.prices)
    assert sorted((p.row, len(p.facings)) for p in reading.products) == sorted(
        (p.row, len(p.facings)) for p in shelf_reading.products
    )


def test_small_print_and_huge_letters_in_one_large_picture(reader):
    pixels = blank(8000, 6000)
    write(pixels, "SALE", 4000, 2500, 1500)
    write(pixels, "Mustard", 992, 5000, 24)  # across two tiles
    write(pixels, "Vinegar", 7800, 5950, 24)
    assert set(texts(reader.read(pixels))) == {"SALE", "Mustard", "Vinegar"}


@pytest.mark.parametrize("turns", [0, 1])
def test_a_strip(reader, turns):
    strip = np.hstack([label(text, 36, 1000, 60) for text in ("1.29", "24.50", "7.95")])
    assert texts(reader.read(np.rot90(strip, turns))) == ["1.29", "24.50", "7.95"]


def test_text_keeps_a_pack_together_and_counts_copies(shelf_reading):
    assert "Havre x3\nOat Milk x3\n1000ml x3" in shelf_reading.text


def test_results_come_back_equal_from_json_and_pickle(shelf_reading, tmp_path):
    results = [shelf_reading, Failure("odd \udcff name.jpg", "damaged")]
    (tmp_path / "r.jsonl").write_text("\n\n".join(result.to_json() for result in results), "utf-8")
    assert list(load(tmp_path / "r.jsonl")) == results == pickle.loads(pickle.dumps(results))
    assert json.loads(results[1].to_json()).keys() == {"version", "source", "error"}


@pytest.mark.parametrize("change", [{"version": 2}, {"words": [{"text": 1}]}, {"groups": []}, {"prices": []}])
def test_a_saved_result_that_is_not_ours_is_refused_by_line(shelf_reading, tmp_path, change):
    (tmp_path / "r.jsonl").write_text(
        f"{shelf_reading.to_json()}\n{json.dumps(shelf_reading.to_dict() | change)}\n", "utf-8"
    )
    with pytest.raises(ShelfreadError, match=r"r\.jsonl: line 2"):
        list(load(tmp_path / "r.jsonl"))


def test_a_batch_keeps_its_order_and_goes_on(reader):
    first, failed, last = reader.read_many([label("Bread"), "missing.jpg", label("Honey")])
    assert (first.text, failed.source, last.text) == ("Bread", "missing.jpg", "Honey")


def test_eight_threads_share_a_reader(reader):
    words = ["Bread", "Honey", "Pasta", "Lemon"] * 4
    with ThreadPoolExecutor(8) as pool:
        assert [reading.text for reading in pool.map(reader.read, map(label, words))] == words


def test_a_reader_works_after_a_fork(reader, shelf):
    fork = multiprocessing.get_context("fork")
    reader.read(shelf)
    answers = fork.Queue()
    fork.Process(target=lambda: answers.put(next(reader.read_many([label("Bread")])).text), daemon=True).start()
    assert answers.get(timeout=60) == "Bread"


def test_crops(reader):
    assert [
        reader.read_word(pixels).text
        for pixels in (crop("Café"), crop("Oat Milk"), crop("Cheddar")[::-1, ::-1], blank(90, 30))
    ] == ["Café", "Oat Milk", "Cheddar", ""]


@pytest.mark.parametrize("name", ["detector.onnx", "recognizer.onnx"])
def test_weights_cannot_saturate_on_cpus_without_vnni(name):
    """Those sum two products of a byte and a weight in 16 bits."""
    weights = [
        onnx.numpy_helper.to_array(t)
        for t in onnx.load(EMBEDDED / name).graph.initializer
        if t.data_type == onnx.TensorProto.INT8
    ]
    assert 0 < 2 * 255 * max(np.abs(tensor.astype(int)).max() for tensor in weights) < 2**15


def test_a_missing_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ShelfreadError, match="no CUDA device"):
        Reader(device="cuda")


@pytest.mark.parametrize("model", ["nonsense", "."])
def test_an_unknown_model_is_an_error(model):
    with pytest.raises(ShelfreadError, match=r"model folder|inference\.onnx"):
        Reader(model)


@pytest.fixture(scope="module")
def paddle(tmp_path_factory):
    if not packaged_models():
        pytest.skip("needs the networks in the rapidocr package")
    return write_folder(tmp_path_factory.mktemp("paddle"))


def test_pp_ocr_gives_words_prices_and_products(paddle, shelf):
    reading = Reader(paddle).read(shelf[:412, :1300], lexicon=Lexicon(["KETCHUP"]))
    assert [(product.name, len(product.facings)) for product in reading.products] == [
        ("SOLANA Tomato KETCHUP 500g", 4),
        ("SOLANA Curry KETCHUP 750g", 2),
    ]
    assert [str(price.amount) for price in reading.prices] == ["2.49", "2.99"]


@pytest.mark.parametrize("prior", ["fast", "paper"])
def test_pp_ocr_reads_another_script(paddle, prior):
    if not CHINESE_FONT.exists():
        pytest.skip("needs a Chinese font")
    image = Image.fromarray(blank(500, 160))
    ImageDraw.Draw(image).text((60, 50), "牛奶咖啡", "black", ImageFont.truetype(CHINESE_FONT, 48))
    assert texts(Reader(paddle, prior).read(image)) == ["牛奶咖啡"]


def test_pp_ocr_comes_from_its_makers_repositories(paddle, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda repository, name: paddle / repository.removeprefix("PaddlePaddle/") / name,
    )
    reader = Reader("embedded+PP-OCRv6_small")
    reading = reader.read(label("Marmalade", 20, blur=2))
    assert (reading.text, reading.model.endswith("+PP-OCRv6_small")) == ("Marmalade", True)
