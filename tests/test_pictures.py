import io
import struct
import zlib
from datetime import datetime

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import blank, label, save, texts
from PIL import ExifTags, Image

from shelfread import PictureError
from shelfread.media.pictures import UPRIGHT, load_picture

PIXELS = label("Fresh Milk")
WORDS = ["Fresh", "Milk"]


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"])
def test_formats(reader, kind):
    assert texts(reader.read(encoded(Image.fromarray(PIXELS), kind))) == WORDS


def test_heic_is_read_by_its_content_under_any_name(reader, tmp_path):
    path = tmp_path / "货架" / "étiquette 1.jpg"
    path.parent.mkdir()
    pillow_heif.from_pillow(Image.fromarray(PIXELS)).save(path)
    assert texts(reader.read(path)) == WORDS


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP", "PNG"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_undone_once(orientation, kind):
    undo = UPRIGHT[{6: 8, 8: 6}.get(orientation, orientation)]
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    upright = load_picture(encoded(Image.fromarray(PIXELS).transpose(undo), kind, exif=exif)).pixels
    assert np.abs(upright.astype(int) - PIXELS).mean() < 2


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("ink", [0, 255])
def test_text_on_a_transparent_ground(reader, mode, ink):
    image = Image.fromarray(np.dstack([np.full_like(PIXELS, ink), ((240 - PIXELS[..., 0]) * 1.18).astype(np.uint8)]))
    assert texts(reader.read(encoded(image.quantize(16) if mode == "P" else image.convert(mode), "PNG"))) == WORDS


@pytest.mark.parametrize(
    "source",
    [
        encoded(Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257), "PNG"),
        encoded(Image.fromarray(PIXELS).convert("CMYK"), "JPEG"),
        PIXELS[..., 0],
        PIXELS / 255,
        Image.fromarray(PIXELS),
    ],
    ids=["16 bits", "CMYK", "grey", "floats", "PIL"],
)
def test_depths_and_colour_spaces(reader, source):
    assert texts(reader.read(source)) == WORDS


@pytest.mark.parametrize(
    "pixels",
    [
        blank(1, 1),
        blank(5000, 1),
        blank(1, 5000),
        blank(300, 200, 0),
        blank(300, 200, 255),
        np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8),
    ],
)
def test_nothing_to_read_gives_an_empty_reading(reader, pixels):
    reading = reader.read(pixels)
    assert (reading.words, reading.prices, reading.products, reading.text) == ((), (), (), "")


def test_the_time_taken(tmp_path):
    (exif := Image.Exif()).get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:11:03 10:15:00"
    assert load_picture(save(PIXELS, tmp_path / "a.jpg", exif=exif)).taken == datetime(2026, 11, 3, 10, 15)


def huge_png():
    data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", 17000, 17000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return data


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a picture"),
        (b"hello", "not a picture"),
        (encoded(Image.fromarray(PIXELS), "JPEG")[:2000], "truncated"),
        (huge_png(), "250 megapixels"),
        (None, "No such file"),
    ],
    ids=["empty", "text", "truncated", "huge", "missing"],
)
def test_errors_name_the_file_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(PictureError, match=f"bad.jpg: .*{cause}"):
        load_picture(tmp_path / "bad.jpg")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
@given(changes=st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4), kept=st.floats(0.1, 1.5))
def test_a_corrupt_file_gives_pixels_or_a_picture_error(kind, changes, kept):
    data = bytearray(encoded(Image.fromarray(PIXELS[80:120, 200:260]), kind))
    for place, value in changes:
        data[place % len(data)] = value
    try:
        pixels = load_picture(bytes(data[: int(kept * len(data))]), 10**6).pixels
    except PictureError:
        return
    assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
