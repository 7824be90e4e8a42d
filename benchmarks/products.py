"""Facings, tags and catalogue matches on rendered shelves; facings on real ones; and `find` on the labelled photos."""

import random
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from common import arguments, degraded

from shelfread import Catalog, Reader
from shelfread.demo import PACK_HEIGHT, PACK_WIDTH, Stock, place_of, render_shelf
from shelfread.evaluate.shelves import labelled_photos
from shelfread.recognize.alphabet import plain
from shelfread.shelf.search import Search
from shelfread.shelf.terms import terms_of

BRANDS = "SOLANA", "Moutier", "Havre", "Nordvik", "BELLARO", "Quincet", "Tavola"


def random_rows(names, draw):
    """Neighbours are often two flavours or sizes of one brand, in one colour."""
    rows = []
    for _ in range(3):
        row, start, brand, colour = [], 0, None, None
        while (facings := sum(stock.facings for stock in row)) < 9:
            if not row or draw.random() < 0.6:
                start, brand, colour = (
                    draw.randrange(len(names) - 40),
                    draw.choice(BRANDS),
                    tuple(draw.choices(range(20, 170), k=3)),
                )
            start += draw.randint(1, 5)
            price = f"{draw.randint(0, 12)}.{draw.randint(10, 99)}"
            row.append(
                Stock(
                    brand,
                    names[start],
                    f"{draw.choice((250, 330, 500, 750))}g",
                    price,
                    min(draw.randint(1, 4), 9 - facings),
                    colour,
                )
            )
        rows.append(row)
    return rows


def best_product(reading, rectangles, back=lambda points: points):
    """The product with the most facings in the rectangles."""

    def inside(product):
        centres = back(np.mean(product.facings, 1))[:, None]
        return ((rectangles[:, :2] <= centres) & (centres <= rectangles[:, 2:])).all(2).any(0).sum().item()

    best = max(reading.products, key=inside, default=None)
    return (best, inside(best)) if best and inside(best) else (None, 0)


def rendered(reader, data, shelves=48):
    entries, draw, rng = (
        Catalog.load(data / "catalogs/instacart_products.csv").entries,
        random.Random(1),
        np.random.default_rng(1),
    )
    names = sorted(entry.name for entry in entries if len(entry.name) < 46 and entry.name.isascii())
    stocked = [random_rows(names, draw) for _ in range(shelves)]
    unlisted = {
        frozenset(terms_of(stock.name)) for rows in stocked for row in rows for stock in row if draw.random() < 0.2
    }
    catalog, counts = Catalog(entry for entry in entries if frozenset(terms_of(entry.name)) not in unlisted), Counter()
    for rows in stocked:
        pixels = render_shelf(rows)
        frame = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * pixels.shape[1::-1]
        view = cv2.getPerspectiveTransform(
            frame.astype(np.float32), (frame + 70 + rng.uniform(-70, 70, (4, 2))).astype(np.float32)
        )
        pixels = cv2.warpPerspective(pixels, view, (pixels.shape[1] + 140, len(pixels) + 140))
        reading = reader.read(degraded(pixels, rng, 0.7), catalog=catalog)
        for number, row in enumerate(rows):
            for place, stock in enumerate(row):
                first = sum(other.facings for other in row[:place])
                corners = np.array([place_of(number, first + facing) for facing in range(stock.facings)])
                rectangles = np.hstack([corners, np.add(corners, (PACK_WIDTH, PACK_HEIGHT))])
                product, inside = best_product(
                    reading, rectangles, lambda p, view=view: cv2.perspectiveTransform(p[None], np.linalg.inv(view))[0]
                )
                terms, matched = frozenset(terms_of(stock.name)), bool(product and product.id)
                counts.update(
                    {
                        "products": 1,
                        "facings exact": bool(product) and len(product.facings) == inside == stock.facings,
                        "right row": bool(product) and product.row == number + 1,
                        "right tag": bool(product)
                        and product.price is not None
                        and str(reading.prices[product.price].amount) == stock.price,
                        "in the catalogue": terms not in unlisted,
                        "matched rightly": matched and set(terms_of(product.name)) == terms,
                        "matched wrongly": matched and set(terms_of(product.name)) != terms,
                    }
                )
    report("rendered", counts, "products")


def racks(readings):
    """Each photo has a PASCAL VOC file with a named box for each facing. A product counts once in each row."""
    counts = Counter()
    for reading in readings:
        boxes = defaultdict(list)
        for entry in ElementTree.parse(Path(reading.source).with_suffix(".xml")).iter("object"):
            boxes[entry.findtext("name")].append(
                [float(entry.findtext(f"bndbox/{side}")) for side in ("xmin", "ymin", "xmax", "ymax")]
            )
        for own in boxes.values():
            own = np.array(sorted(own, key=lambda box: box[3]))
            for row in np.split(own, np.flatnonzero(np.diff(own[:, 3]) > 1.1 * np.median(own[:, 3] - own[:, 1])) + 1):
                product, _ = best_product(reading, row)
                error = abs(len(product.facings) - len(row)) if product else np.inf
                counts.update(
                    {"products": 1, "found": bool(product), "facings exact": error == 0, "within one": error <= 1}
                )
    report("real racks", counts, "products")


def shopping(reader, data):
    photos, counts = labelled_photos(data / "shelves"), Counter()
    lists = [
        {
            key
            for text, legible in zip(p.texts, p.legible, strict=True)
            if legible and len(key := plain(text)) > 3 and key.isalpha()
        }
        for p in photos
    ]
    absent = Counter()
    for own, reading in zip(lists, reader.read_many(photo.path for photo in photos), strict=True):
        search, exact = Search(reading), {plain(word.text) for word in reading.words}
        counts.update(
            {
                "present": len(own),
                "found": sum(bool(search.find(item)) for item in own),
                "read exactly": len(own & exact),
            }
        )
        others = set().union(*lists) - own
        absent.update({"absent": len(others), "found": sum(bool(search.find(item)) for item in others)})
    report("find", counts, "present")
    report("find", absent, "absent")


def report(name, counts, whole):
    shares = ", ".join(f"{key} {100 * count / counts[whole]:.1f}%" for key, count in counts.items() if key != whole)
    print(f"{name}: {counts[whole]} {whole}; {shares}")


if __name__ == "__main__":
    options = arguments(__doc__, racks={"type": Path, "help": "the CornerShop racks, as .jpg and .xml"})
    reader = Reader(options.model)
    rendered(reader, options.data)
    shopping(reader, options.data)
    if options.racks:
        racks(reader.read_many(sorted(options.racks.glob("*.jpg"))))
