"""Readings as one COCO data set."""

import json
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from shelfread.export.frames import by_frame
from shelfread.results import Quad, Reading

CATEGORIES = "word", "price", "product", "barcode"


def objects(reading: Reading) -> Iterator[tuple[str, Quad, str, float]]:
    yield from (("word", word.quad, word.text, word.confidence) for word in reading.words)
    yield from (("price", price.quad, str(price.amount), price.confidence) for price in reading.prices)
    yield from (
        ("product", quad, product.name, product.confidence) for product in reading.products for quad in product.facings
    )
    yield from (("barcode", barcode.quad, barcode.text, 1.0) for barcode in reading.barcodes)


def as_coco(readings: Iterable[Reading]) -> Iterator[str]:
    """In pieces. A video gives an image for each frame that is the best view of something, with its `seconds`."""
    categories = [{"id": number, "name": name} for number, name in enumerate(CATEGORIES, 1)]
    yield f'{{"info": {{"description": "shelfread"}}, "categories": {json.dumps(categories)}, "annotations": ['
    images: list[dict] = []
    count = 0
    for seconds, reading in (frame for whole in readings for frame in by_frame(whole).items()):
        image = {"id": len(images) + 1, "file_name": reading.source, "width": reading.width, "height": reading.height}
        images.append(image if seconds is None else image | {"seconds": seconds})
        for category, quad, text, score in objects(reading):
            points, count = np.array(quad).clip(0, (reading.width, reading.height)), count + 1
            annotation = {
                "id": count,
                "image_id": len(images),
                "category_id": CATEGORIES.index(category) + 1,
                "segmentation": [points.ravel().tolist()],
                "bbox": np.append(points.min(0), np.ptp(points, axis=0)).round(1).tolist(),
                "area": round(cv2.contourArea(points.astype(np.float32)), 1),
                "iscrowd": 0,
                "score": score,
                "text": text,
            }
            yield "," * (count > 1) + "\n" + json.dumps(annotation)
    yield f'\n], "images": {json.dumps(images)}}}\n'
