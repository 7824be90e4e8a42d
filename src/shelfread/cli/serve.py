"""The command that serves the HTTP API and its page."""

import ipaddress
from contextlib import suppress
from typing import Annotated

import typer

from shelfread.cli.options import Engine, Known, with_shared


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


@with_shared
def serve(
    known: Known,
    engine: Engine,
    host: Annotated[str, typer.Option(help="Any other address than loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    token: Annotated[
        str | None, typer.Option(envvar="SHELFREAD_TOKEN", show_envvar=True, help="What clients must send.")
    ] = None,
    max_upload: Annotated[float, typer.Option(min=0.001, metavar="MB")] = 60,
    max_pixels: Annotated[float, typer.Option(min=0.001, max=250, metavar="MEGAPIXELS")] = 110,
    queue: Annotated[int, typer.Option(min=1, help="The most uploads in hand at once.")] = 64,
) -> None:
    """An HTTP API, and a page to drop photos on."""
    if not token and not is_loopback(host):
        raise typer.BadParameter(f"serving on {host} needs a token: set SHELFREAD_TOKEN")
    import uvicorn

    from shelfread.server.app import create_app
    from shelfread.server.guard import Limits

    limits = Limits(int(max_upload * 1e6), int(max_pixels * 1e6), queue)
    uvicorn.run(
        create_app(engine.reader, known.hints, token or None, limits), host=host, port=port, access_log=False, ws="none"
    )
