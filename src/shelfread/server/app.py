"""The routes."""

import asyncio
import dataclasses
import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from fastapi import Depends, FastAPI, Form, HTTPException, Response, UploadFile
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from shelfread.errors import PictureError, TooLargeError
from shelfread.export.report import as_html, page_of
from shelfread.hints import Hints
from shelfread.media.pictures import Picture, load_picture
from shelfread.reader import Reader
from shelfread.results import Place, Reading
from shelfread.server.guard import Guard, Limits
from shelfread.shelf.listings import items_in
from shelfread.shelf.search import Search

MOST_ITEMS = 500
Currency = Annotated[
    str | None, Form(pattern="^[A-Za-z]{3}$", description="For tags that show none or an ambiguous sign")
]
Items = Annotated[str, Form(max_length=50_000, description="A shopping list: one item on each line")]
REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body is no form"},
    401: {"description": "The token is missing or wrong"},
    413: {"description": "Too many bytes or pixels"},
    422: {"description": "The file is no picture, or a field is not valid"},
    503: {"description": "The queue is full; see Retry-After"},
}


@dataclasses.dataclass
class Find:
    item: str
    places: list[Place]


def create_app(
    reader: Reader, hints: Hints | None = None, token: str | None = None, limits: Limits | None = None
) -> FastAPI:
    limits, usual = limits or Limits(), hints or Hints()
    app: FastAPI = FastAPIOffline(title="shelfread", version=version("shelfread"), redoc_url=None)
    app.add_middleware(Guard, limits=limits, token=token)
    upload: dict[str, Any] = {"responses": REFUSALS, "dependencies": [Depends(HTTPBearer())] if token else []}
    page = "".join(as_html([], upload=True))

    async def answered(
        file: UploadFile, currency: str | None, answer: Callable[[Reading, Picture], object]
    ) -> Response:
        def work() -> str:
            picture = dataclasses.replace(load_picture(file.file.read(), limits.pixels), source=file.filename)
            reading = reader.read_with(picture, dataclasses.replace(usual, currency=currency or usual.currency))
            return json.dumps(msgspec.to_builtins(answer(reading, picture)))

        try:
            return Response(await asyncio.wrap_future(reader.workers.submit(work)), media_type="application/json")
        except PictureError as error:
            raise HTTPException(413 if isinstance(error, TooLargeError) else 422, error.cause) from None

    def finder(items: str) -> Callable[[Reading], list[Find]]:
        wanted = items_in(items.splitlines())
        if len(wanted) > MOST_ITEMS:
            raise HTTPException(413, f"the list has more than the limit of {MOST_ITEMS} items")

        def finds(reading: Reading) -> list[Find]:
            search = Search(reading)
            return [Find(item, search.find(item)) for item in wanted]

        return finds

    @app.post("/read", response_model=Reading, **upload)
    async def read(file: UploadFile, currency: Currency = None) -> Response:
        """Every word, price, product and barcode, as `shelfread read --format json` gives them."""
        return await answered(file, currency, lambda reading, _: reading.to_dict())

    @app.post("/prices", response_model=list[dict[str, Any]], **upload)
    async def prices(file: UploadFile, currency: Currency = None) -> Response:
        """A row for each price tag, with the columns of `shelfread prices`."""
        return await answered(file, currency, lambda reading, _: reading.rows("prices"))

    @app.post("/find", response_model=list[Find], **upload)
    async def find(file: UploadFile, items: Items, currency: Currency = None) -> Response:
        """The places of each item, best first; none if it is not found."""
        finds = finder(items)
        return await answered(file, currency, lambda reading, _: finds(reading))

    @app.post("/view", include_in_schema=False)
    async def view(file: UploadFile, items: Items = "") -> Response:
        finds = finder(items)
        return await answered(
            file, None, lambda reading, picture: page_of(reading, "", picture.pixels) | {"finds": finds(reading)}
        )

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "model": reader.model.calibration.name}

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page)

    return app
