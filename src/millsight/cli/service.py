"""The commands of the live service, which needs the extra ``serve``."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

from millsight.cli import output as out
from millsight.errors import InputError, listing
from millsight.tables.options import ReadOptions


def serve(
    models: Annotated[list[str], Parameter(name="NAME=MODEL", allow_leading_hyphen=False)],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    state: Path = Path("millsight-state"),
    mqtt: str | None = None,
) -> None:
    """Run saved models live, over HTTP and MQTT, with a page that shows them.

    Parameters
    ----------
    models
        A name and a model file, such as furnace=out/model.millsight. Give as many as you like.
    host
        Address to listen on. Any but this computer's own needs a secret in the variable MILLSIGHT_TOKEN.
    port
        Port to listen on, or 0 for any free one.
    state
        Folder that keeps every row taken, so that a restart carries on.
    mqtt
        Broker, as mqtt://USER@HOST:PORT/PREFIX. Its password goes in the variable MILLSIGHT_MQTT_PASSWORD.
    """
    _require("fastapi", "uvicorn", "paho")
    from millsight.live import server

    server.serve(models, host, port, state, mqtt, out.tell)


def replay(
    file: Path,
    *,
    to: str,
    rate: float = 20,
    id: str | None = None,
    again: bool = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Feed a file to a running service, as if its rows were coming from the line.

    Parameters
    ----------
    file
        The rows to send. Columns are matched by name.
    to
        The service, such as http://127.0.0.1:8000. Add /models/NAME if the file suits several of its models.
    rate
        Rows per second, or 0 for as fast as possible.
    id
        Column that gives each row its id, for later measurements to refer to.
    again
        Send the rows as new ones, even if the service already has them.
    """
    _require("httpx", "starlette")
    from millsight.live.replay import replay

    out.answer(replay(file, to, rate, id, again, **options))


def _require(*packages: str) -> None:
    if absent := [name for name in packages if find_spec(name) is None]:
        raise InputError(f'The service needs {listing(absent)}. In the millsight folder, run: pip install ".[serve]"')
