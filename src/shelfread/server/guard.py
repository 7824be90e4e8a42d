"""Turns away what the server should not spend anything on, before an upload is read."""

import asyncio
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "localhost", "127.0.0.1", "::1"


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 60_000_000
    pixels: int = 110_000_000
    queue: int = 64  # uploads that are being received, waiting or being read
    upload_seconds: float = 120


class Guard:
    def __init__(self, app: ASGIApp, limits: Limits, token: str | None) -> None:
        self.app, self.limits, self.token, self.waiting = app, limits, token, 0
        self.too_large = f"the upload is larger than the limit of {limits.upload_bytes / 1e6:g} MB"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self.refusal(Headers(scope=scope), scope["method"] == "POST"):
            status, cause, headers = refusal
            return await JSONResponse({"detail": cause}, status, headers)(scope, receive, send)
        self.waiting += scope["method"] == "POST"
        try:
            return await self.app(scope, self.limited(receive), send)
        finally:
            self.waiting -= scope["method"] == "POST"

    def refusal(self, headers: Headers, is_upload: bool) -> tuple[int, str, dict[str, str]] | None:
        host = headers.get("host", "")
        # With no token, a web page that the user visits must not reach this server, under its own name or another.
        if self.token is None and (not is_local(host) or headers.get("origin", f"//{host}").partition("//")[2] != host):
            return 403, "without a token, only local clients are served", {}
        if not is_upload:
            return None
        if self.token and not secrets.compare_digest(
            headers.get("authorization", "").encode(), f"Bearer {self.token}".encode()
        ):
            return 401, "send the server's token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"}
        if int(headers.get("content-length", 0)) > self.limits.upload_bytes:
            return 413, self.too_large, {}
        if self.waiting >= self.limits.queue:
            return 503, "the queue is full", {"Retry-After": "2"}
        return None

    def limited(self, receive: Receive) -> Receive:
        """A body need not state its length, nor ever end."""
        received, deadline = 0, asyncio.get_running_loop().time() + self.limits.upload_seconds

        async def counted() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"the upload took over {self.limits.upload_seconds:g} s") from None
            received += len(message.get("body", b""))
            if received > self.limits.upload_bytes:
                raise HTTPException(413, self.too_large)
            return message

        return counted


def is_local(host: str) -> bool:
    try:
        return urlsplit(f"//{host}").hostname in LOOPBACK
    except ValueError:
        return False
