"""Checks of what was tuned: each source left out in turn, resized photos, and lexicons that lack half the words."""

import dataclasses
import io

import numpy as np
from common import arguments
from PIL import Image

from shelfread import Hints, Lexicon, Reader
from shelfread.evaluate.shelves import labelled_photos, price_scores, word_scores
from shelfread.evaluate.words import read_crops
from shelfread.media.pictures import Picture, load_picture
from shelfread.options import Prior
from shelfread.recognize.alphabet import plain
from shelfread.training.calibrate import calibrated, study

SIZES = 0.95, 1.04, 1.1


def left_out(reader, photos):
    studies, readings = [study(reader.stages(), photo) for photo in photos], {Prior.OFF: [], Prior.FAST: []}
    fits = {
        shop: calibrated(shop, [one for one in studies if one.photo.shop != shop])
        for shop in {photo.shop for photo in photos}
    }
    for one in studies:
        for prior, found in readings.items():
            found.append(
                dataclasses.replace(one.under(fits[one.photo.shop]), prior=prior).read(
                    Picture(one.pyramid.levels[0]), Hints()
                )
            )
    for prior, found in readings.items():
        print(f"words, {prior}, each source left out:", word_scores(photos, found))
    print("prices, each source left out:", price_scores(photos, readings[Prior.FAST]))


def resized(reader, photos):
    """Copies at other sizes show the same print on other pixels, so their scores are steadier."""
    copies, readings = [], []
    for photo in photos:
        image = Image.fromarray(load_picture(photo.path).pixels)
        for size in SIZES:
            image.resize([round(side * size) for side in image.size]).save(file := io.BytesIO(), "JPEG", quality=95)
            readings.append(reader.read(file.getvalue()))
            prices = [(np.multiply(point, size).tolist(), amount) for point, amount in photo.prices]
            copies.append(dataclasses.replace(photo, boxes=photo.boxes * [size, size, size, size, 1], prices=prices))
    print("words, resized:", word_scores(copies, readings))
    print("prices, resized:", price_scores(copies, readings))


def half_listed(reader, crops):
    """Every second crop's word is taken out of its lexicon."""

    def rights(number):
        crop = crops[number]
        lexicon = Lexicon(word for word in crop.lexicon if number % 2 or plain(word) != plain(crop.text))
        return [plain(reader.read_word(crop.image, lexicon=each).text) == plain(crop.text) for each in (None, lexicon)]

    right = 100 * np.array(reader.workers.map(rights, range(len(crops))))
    return f"unlisted {right[::2].mean(0).round(1)}, listed {right[1::2].mean(0).round(1)}"


if __name__ == "__main__":
    options = arguments(__doc__)
    reader = Reader(options.model)
    for name in ("svt-test", "ic03-test"):
        print(
            f"{name}, without and with the lexicon:",
            half_listed(reader, read_crops(options.data / f"words/{name}.zip")),
        )
    for name in ("iiit5k-test", "svtp-test", "ic15-test"):
        right = reader.workers.map(
            lambda crop: plain(reader.read_word(crop.image).text) == plain(crop.text),
            read_crops(options.data / f"words/{name}.zip"),
        )
        print(f"{name}: {100 * np.mean(right):.1f}")
    shelves = labelled_photos(options.data / "shelves")
    left_out(reader, shelves)
    resized(reader, shelves)
