"""The errors that bad input causes. Their messages are written for the user."""


class ShelfreadError(Exception):
    """A file or an argument cannot be used; the message names it and the cause."""


class PictureError(ShelfreadError):
    """A source (a picture, a video or saved results) is missing, damaged, too large, or not what it seems."""

    def __init__(self, source: str | None, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}" if self.source else self.cause


class TooLargeError(PictureError):
    """A picture has more pixels than the limit."""
