from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
from fastapi.testclient import TestClient

from millsight.live.api import make_app
from millsight.live.guard import Guard
from millsight.live.server import open_streams
from tests.live.rig import Calls, Service, train


@pytest.fixture(scope="session")
def line(tmp_path_factory):
    """`line("furnace")`, "gauge", "coils" or "drives": a model that is trained once, and its later rows."""
    return cache(lambda name, **options: train(name, tmp_path_factory.mktemp(name), **options))


@pytest.fixture
def opened(tmp_path):
    """The routes in this process: `with opened(furnace=path) as api`."""

    @contextmanager
    def open_api(state="state", token=None, **paths):
        with open_streams(paths, tmp_path / state) as (_, streams):
            app = Guard(make_app(streams, token is not None, lambda: None), token)
            api = Calls(TestClient(app, base_url="http://127.0.0.1:8000"))
            api.streams = streams
            yield api

    return open_api


@pytest.fixture
def api(opened, line):
    """`api("furnace")`: the routes of these models, until the test ends."""
    with ExitStack() as stack:
        yield lambda *names, **options: stack.enter_context(opened(**options, **{n: line(n).path for n in names}))


@pytest.fixture
def service(line, tmp_path):
    """`service(["furnace"], *options)`: a real one. All in a test share the state folder."""
    with ExitStack() as stack:

        def start(names, *options, **keywords):
            started = Service({name: line(name).path for name in names}, tmp_path / "served", *options, **keywords)
            stack.callback(started.kill)
            return started

        yield start
