"""The HTTP routes. Requests are handled on the event loop, one after another, in the order that they came."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from millsight.errors import did_you_mean
from millsight.live.messages import MeasurementBatch, Refusal, RowBatch, check_bytes, decode
from millsight.live.panels import panel_of
from millsight.live.status import metrics, status_of
from millsight.live.stream import Stream
from millsight.report.render import render_template
from millsight.version import __version__

_JSON = "application/json"
_FRESH = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
(_ROWS, _MEASUREMENTS), _SCHEMAS = msgspec.json.schema_components(
    [RowBatch, MeasurementBatch], ref_template="#/components/schemas/{name}"
)


def make_app(streams: dict[str, Stream], needs_token: bool, mqtt_connected: Callable[[], bool | None]) -> FastAPI:
    # The interactive documentation would load its scripts from the internet.
    app = FastAPI(title="millsight", version=__version__, docs_url=None, redoc_url=None)
    app.add_exception_handler(Refusal, _refuse)
    _add_feeding(app, streams)
    _add_reading(app, streams, mqtt_connected)
    _add_page(app, streams, needs_token, mqtt_connected)
    description = app.openapi()
    description.setdefault("components", {}).setdefault("schemas", {}).update(_SCHEMAS)
    if needs_token:
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    app.openapi = lambda: description  # type: ignore[method-assign]
    return app


class _Direct(APIRoute):
    """For an endpoint that takes the request and gives the response. It skips FastAPI's solving of parameters."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def _add_feeding(app: FastAPI, streams: dict[str, Stream]) -> None:
    async def feed(request: Request, take: Callable[[Stream, bytes], bytes]) -> Response:
        stream = _find(streams, request.path_params["name"])
        try:
            return Response(take(stream, await _body(request)), media_type=_JSON)
        except Refusal as refusal:
            stream.note_refusal(refusal)
            raise

    async def score(request: Request) -> Response:
        """Answers `{"results": [...]}`: for each row its id, its time and the columns of `millsight score`."""
        return await feed(request, lambda stream, body: stream.score(decode(body, RowBatch).rows))

    async def measurements(request: Request) -> Response:
        """Answers `{"measurements": [...]}`: for each its id, and the status "joined" or "waiting" for its row."""
        return await feed(request, lambda stream, body: stream.measure(decode(body, MeasurementBatch).measurements))

    post = partial(app.router.add_api_route, methods=["POST"], route_class_override=_Direct)
    post("/models/{name}/score", score, openapi_extra=_taking(_ROWS))
    post("/models/{name}/measurements", measurements, openapi_extra=_taking(_MEASUREMENTS))


def _add_reading(app: FastAPI, streams: dict[str, Stream], mqtt_connected: Callable[[], bool | None]) -> None:
    @app.get("/health")
    async def health() -> Response:
        """Answers only once the state is restored and the kernels are warm."""
        return _json({"status": "ready", "mqtt_connected": mqtt_connected()})

    @app.get("/models")
    async def models() -> Response:
        """Each model's inputs, its counts of rows and measurements, and its errors."""
        return _json({"models": [status_of(stream) for stream in streams.values()]})

    @app.get("/models/{name}")
    async def model(name: str) -> Response:
        """One entry of `/models`."""
        return _json(status_of(_find(streams, name)))

    @app.get("/models/{name}/events")
    async def events(name: str, after: int = 0) -> Response:
        """A monitor's alarm events that began or ended after the revision `after`, oldest first."""
        stream = _find(streams, name)
        with stream.store.lock:
            return _json({"events": stream.course.ledger.log.since(after)})

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """Metrics in the Prometheus text format."""
        text = metrics(streams.values(), mqtt_connected())
        return Response(text, headers=_FRESH, media_type="text/plain; version=0.0.4")


def _add_page(
    app: FastAPI, streams: dict[str, Stream], needs_token: bool, mqtt_connected: Callable[[], bool | None]
) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        html = render_template("live.html", charts=True, needs_token=needs_token)
        return Response(html, headers=_FRESH | {"X-Frame-Options": "DENY"}, media_type="text/html")

    @app.get("/live", include_in_schema=False)
    async def panels() -> Response:
        return _json({"panels": [panel_of(stream) for stream in streams.values()], "mqtt_connected": mqtt_connected()})


def _find(streams: dict[str, Stream], name: str) -> Stream:
    if name not in streams:
        raise Refusal(f"There is no model {name[:200]!r}. {did_you_mean(name[:200], streams)}", 404)
    return streams[name]


async def _body(request: Request) -> bytes:
    """A chunked body states no length, so the bytes are counted as they come."""
    parts, size = [], 0
    check_bytes(int(request.headers.get("content-length", 0)))
    try:
        async for part in request.stream():
            check_bytes(size := size + len(part))
            parts.append(part)
    except ClientDisconnect:
        raise Refusal("The connection closed before the body was complete.", 400) from None
    return b"".join(parts)


def _taking(schema: dict[str, Any]) -> dict[str, Any]:
    """These routes decode with msgspec, which is several times faster, so FastAPI must be told what they take."""
    return {
        "parameters": [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}],
        "requestBody": {"required": True, "content": {_JSON: {"schema": schema}}},
        "responses": {"4XX": {"description": 'Refused whole, with the reason in "detail". Nothing has changed.'}},
    }


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, _FRESH, _JSON)


async def _refuse(_: Request, refusal: Any) -> Response:
    return _json({"detail": str(refusal)}, refusal.status)
