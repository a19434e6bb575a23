"""The list of commands."""

import argparse
from collections.abc import Sequence

from cyclopts import App, Parameter
from cyclopts.config import Toml

from millsight.cli import commands
from millsight.cli.signatures import command
from millsight.jobs.registry import JOBS
from millsight.jobs.shared.progress import always_show
from millsight.version import __version__


def dispatch(arguments: Sequence[str]) -> None:
    shown = always_show.set(True)
    try:
        _app(arguments)(list(arguments), print_error=False, exit_on_error=False)
    finally:
        always_show.reset(shown)


def _app(arguments: Sequence[str]) -> App:
    app = App(
        "millsight",
        help="Answers from a rolling mill's exports. Start with: millsight demo",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative=(), json_list=False),
        config=_config(arguments),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    everything = {"demo": command(commands.demo), "inspect": commands.inspect_command()}
    for name in JOBS:
        try:
            everything[name] = commands.job_command(name)
        except (ImportError, AttributeError):
            continue
    everything["score"] = command(commands.score)
    for place, (name, function) in enumerate(everything.items()):
        app.command(function, name=name, sort_key=place)
    return app


def _config(arguments: Sequence[str]) -> Toml | None:
    """The file must be known before the other options are parsed."""
    finder = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("--config", nargs="?")
    path = finder.parse_known_args(arguments)[0].config
    return Toml(path, must_exist=True, use_commands_as_keys=False, encoding="utf-8-sig") if path else None
