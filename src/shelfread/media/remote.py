"""Files on S3 and the other stores that PyArrow reaches."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pyarrow import ArrowException, fs

from shelfread.errors import PictureError


@lru_cache(16)
def store(root: str) -> tuple[fs.FileSystem, str]:
    return fs.FileSystem.from_uri(root)


@contextmanager
def located(uri: str) -> Iterator[tuple[fs.FileSystem, str]]:
    """One connection serves a whole bucket."""
    try:
        parts = urlsplit(uri)
        if parts.password:  # it would be repeated in every result
            raise PictureError(parts.scheme, "give the keys in the environment, and not in the address")
        system, root = store(parts._replace(path="/").geturl())
        yield system, root.rstrip("/") + unquote(parts.path).rstrip("/")
    except (OSError, ValueError, ArrowException) as error:
        raise PictureError(uri, str(error)) from None


def listed(uri: str) -> list[str]:
    """The files under a folder, in name order, or else the URI itself."""
    with located(uri) as (system, path):
        if system.get_file_info(path).type != fs.FileType.Directory:
            return [uri]
        names = sorted(
            info.path[len(path) :]
            for info in system.get_file_info(fs.FileSelector(path, recursive=True))
            if info.is_file
        )
    parts = urlsplit(uri)
    return [parts._replace(path=parts.path.rstrip("/") + quote(name)).geturl() for name in names]


def download(uri: str) -> bytes:
    with located(uri) as (system, path), system.open_input_stream(path, compression=None) as file:
        return file.read()


def upload(local: Path, uri: str) -> None:
    with located(uri) as (system, path):
        fs.copy_files(str(local.resolve()), path, destination_filesystem=system)
