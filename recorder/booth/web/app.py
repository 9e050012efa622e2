"""The routes. Everything but scripts and styles lies behind a role's secret link."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import Template
from pydantic import ValidationError

from callbench.core.errors import InputError
from callbench.recorder.booth.web.desk import Desk, RefusedError
from callbench.recorder.booth.web.sockets import Allowance, converse
from callbench.recorder.records import Side

_HERE = Path(__file__).parent
_OPERATOR = Template((_HERE / "operator.html").read_text(encoding="utf-8"))
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LARGEST_REQUEST = 1 << 18
_REQUESTS_PER_S, _REQUESTS_AT_ONCE = 20, 200
_MOST_PAGES = 8
_REFRESH_S, _HEARTBEAT_S = 0.08, 10


def application(desk: Desk, keys: Mapping[str, str]) -> web.Application:
    routes = _Routes(desk, keys)
    app = web.Application(middlewares=[_same_origin], client_max_size=_LARGEST_REQUEST)
    app.router.add_static("/static", _HERE / "static")
    app.router.add_get("/{key}/", routes.page)
    app.router.add_get("/{key}/state", routes.state)
    app.router.add_get("/{key}/audio", routes.audio)
    app.router.add_get("/{key}/sound", routes.sound)
    app.router.add_post("/{key}/act", routes.act)
    app.on_response_prepare.append(_guard_page)
    return app


@web.middleware
async def _same_origin(request: web.Request, handler: Handler) -> web.StreamResponse:
    acts = request.method == "POST" or "Upgrade" in request.headers
    if acts and request.headers.get("Origin") != f"{request.scheme}://{request.host}":
        raise web.HTTPForbidden(text="Only the study's own pages may do this.")
    return await handler(request)


async def _guard_page(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


class _Routes:
    def __init__(self, desk: Desk, keys: Mapping[str, str]) -> None:
        self._desk = desk
        self._sides: dict[str, Side | None] = {
            keys["a"]: "a",
            keys["b"]: "b",
            keys["operator"]: None,
        }
        self._allowances = defaultdict[str, Allowance](
            lambda: Allowance(_REQUESTS_PER_S, _REQUESTS_AT_ONCE)
        )

    async def page(self, request: web.Request) -> web.StreamResponse:
        if self._side(request):
            return web.FileResponse(_HERE / "booth.html")
        return web.Response(text=_OPERATOR.render(kind=self._desk.kind), content_type="text/html")

    async def act(self, request: web.Request) -> web.Response:
        desk, side, body = self._desk, self._side(request), await request.read()
        with self._explained():
            if side:
                desk.booth_acts(side, desk.booth_messages.validate_json(body))
            else:
                desk.operator_acts(desk.operator_messages.validate_json(body))
        return web.Response(status=204)

    async def state(self, request: web.Request) -> web.WebSocketResponse:
        """Sends the page's view whenever it changes."""
        desk, side = self._desk, self._side(request)
        if desk.pages[side] >= _MOST_PAGES:
            raise web.HTTPTooManyRequests(text="Close some of this link's other pages.")
        socket = web.WebSocketResponse(heartbeat=_HEARTBEAT_S, max_msg_size=_LARGEST_REQUEST)

        async def tell() -> None:
            told = None
            if side:
                await socket.send_json({"wording": desk.wording()})
            while True:
                if (view := desk.booth_view(side) if side else desk.operator_view()) != told:
                    await socket.send_json(told := view)
                await asyncio.sleep(_REFRESH_S)

        desk.pages[side] += 1
        try:
            await socket.prepare(request)
            await converse(socket, tell, lambda message: False)
        finally:
            desk.pages[side] -= 1
        return socket

    async def audio(self, request: web.Request) -> web.StreamResponse:
        return await self._desk.carry_audio(self._booth(request), request)

    async def sound(self, request: web.Request) -> web.Response:
        """Bare samples, which carry no name and need no decoder."""
        with self._explained():
            samples = self._desk.sound(self._booth(request))
        return web.Response(body=samples.astype("<f4").tobytes())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Only the operator learns why a file or the disk failed."""
        try:
            yield
        except ValidationError as error:
            raise web.HTTPBadRequest(text=f"{error.errors()[0]['msg']}.") from None
        except RefusedError as error:
            raise web.HTTPConflict(text=str(error)) from None
        except InputError as error:
            self._desk.fault = str(error)
            raise web.HTTPInsufficientStorage(text="A file or the disk failed.") from None
        self._desk.fault = None

    def _side(self, request: web.Request) -> Side | None:
        """The booth that asks, or None for the operator."""
        key = request.match_info["key"]
        given = key.encode(errors="replace")
        if not any(secrets.compare_digest(given, known.encode()) for known in self._sides):
            raise web.HTTPNotFound(text="Open the link that callbench printed.")
        if not self._allowances[key].take():
            raise web.HTTPTooManyRequests(text="Too many requests; wait a moment.")
        return self._sides[key]

    def _booth(self, request: web.Request) -> Side:
        if not (side := self._side(request)):
            raise web.HTTPNotFound(text="Only a booth has sound.")
        return side
