"""Decodes a picture, whatever its format, depth and orientation, to upright 8-bit RGB."""

import io
import math
import os
import struct
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from shelfread.errors import PictureError, TooLargeError
from shelfread.options import is_remote

MAX_PIXELS, MAX_SIDE = 250_000_000, 1_000_000
# Named, because some of Pillow's other formats run outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "HEIF", "WEBP", "AVIF", "TIFF")
# Each decoder has errors of its own, and Pillow's parsers trip over damaged tags in all these ways.
DAMAGE = OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, ArithmeticError, struct.error
STRIP_PIXELS = 1 << 17  # converted at a time: it stays in the cache, and no second whole copy is made
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below today's phone cameras, and is global
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    source: str | None = None
    taken: datetime | None = None


type Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Picture


def name_of(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def load_picture(source: Source, max_pixels: int = MAX_PIXELS) -> Picture:
    if isinstance(source, Picture):
        return source
    if not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray):
        raise TypeError(f"expected a path, bytes, a PIL image or an array, not {type(source).__name__}")
    name = name_of(source)
    too_large = TooLargeError(
        name, f"larger than the limit of {max_pixels / 1e6:g} megapixels, or of {MAX_SIDE:,} pixels a side"
    )

    def check(size: tuple[int, ...]) -> None:
        if math.prod(size) > max_pixels or max(size, default=0) > MAX_SIDE:
            raise too_large

    if name and is_remote(name):
        from shelfread.media.remote import download

        source = download(name)
    try:
        if isinstance(source, np.ndarray):
            check(source.shape[:2])
            return Picture(array_pixels(source))
        with nullcontext(source) if isinstance(source, Image.Image) else opened(source) as image:
            check(image.size)
            return decoded(image, name)
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise too_large from None
    except UnidentifiedImageError:
        raise PictureError(name, "not a picture (JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP, GIF or PPM)") from None
    except MemoryError:
        raise PictureError(name, "not enough memory to decode it") from None
    except DAMAGE as error:
        raise PictureError(name, getattr(error, "strerror", None) or f"damaged picture: {error}".strip()) from error


def opened(source: str | os.PathLike[str] | bytes) -> Image.Image:
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS)


def decoded(image: Image.Image, name: str | None) -> Picture:
    image.load()
    turn = taken = None
    with suppress(*DAMAGE):  # damaged tags must not cost the picture; and cameras with no clock write blanks or zeros
        exif = image.getexif()  # after loading: some decoders turn the picture themselves, and clear the tag
        turn = UPRIGHT.get(exif.get(ExifTags.Base.Orientation, 1))
        stamp = str(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
        taken = datetime.fromisoformat(stamp[:19].replace(":", "-", 2))
    return Picture(rgb_pixels(image if turn is None else image.transpose(turn)), name, taken)


def position_of(path: str) -> tuple[float, float] | None:
    """Latitude and longitude from EXIF. Nothing else in shelfread looks at them."""
    with suppress(*DAMAGE), opened(path) as image:
        gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        latitude, longitude = (
            round(float(np.dot(np.array(gps[tag + 1], float), [1, 1 / 60, 1 / 3600])), 6)
            * (-1 if gps[tag] in ("S", "W") else 1)
            for tag in (ExifTags.GPS.GPSLatitudeRef, ExifTags.GPS.GPSLongitudeRef)
        )
        return (latitude, longitude) if np.isfinite(latitude + longitude) else None
    return None


def array_pixels(array: np.ndarray) -> np.ndarray:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels > 4 or not array.size or array.dtype.kind not in "buif":
        raise PictureError(None, f"expected height x width (x 1 to 4 channels), not {array.dtype} {array.shape}")
    array = np.ascontiguousarray(array if array.dtype == np.uint8 else eight_bits(array))
    return (
        array if channels == 3 else rgb_pixels(Image.fromarray(array.squeeze(2) if array.shape[2:] == (1,) else array))
    )


def eight_bits(deep: np.ndarray) -> np.ndarray:
    """Stretches the values in use, since deep pictures often hold only 10 or 12 bits, or 0 to 1."""
    values = np.nan_to_num(deep.astype(np.float32), copy=False).reshape(len(deep), -1)
    return cv2.normalize(values, values, 0, 255, cv2.NORM_MINMAX).round(out=values).astype(np.uint8).reshape(deep.shape)


def rgb_pixels(image: Image.Image) -> np.ndarray:
    if not image.width or not image.height:
        raise ValueError("it has no pixels")
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(eight_bits(np.asarray(image)))
    ground = contrasting_ground(image) if image.has_transparency_data else None
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if ground is not None:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, ground), strip.convert("RGBA"))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def contrasting_ground(image: Image.Image) -> tuple[int, int, int]:
    """White, black or grey: whichever is least like the picture's visible pixels."""
    sample = image.resize((min(image.width, 1024), min(image.height, 1024)), Image.Resampling.NEAREST)
    light, alpha = np.asarray(sample.convert("RGBA").convert("LA")).reshape(-1, 2).T
    visible = np.bincount(light, alpha, 256)
    level = min((255, 0, 128), key=lambda level: visible @ np.exp(-np.abs(np.arange(256) - level) / 24))
    return level, level, level
