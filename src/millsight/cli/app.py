"""The list of commands."""

import argparse
import tomllib
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, Parameter
from cyclopts.config import Dict

from millsight.cli import commands, service
from millsight.cli.signatures import command
from millsight.errors import InputError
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
    everything |= {name: commands.job_command(name) for name in JOBS}
    everything["score"] = command(commands.score)
    everything |= {"serve": command(service.serve), "replay": command(service.replay)}
    for place, (name, function) in enumerate(everything.items()):
        app.command(function, name=name, sort_key=place)
    return app


def _config(arguments: Sequence[str]) -> Dict | None:
    """The file must be known before the other options are parsed."""
    finder = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("--config", nargs="?")
    path = finder.parse_known_args(arguments)[0].config
    if path is None:
        return None
    try:
        return Dict(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), use_commands_as_keys=False, source=path)
    except (OSError, ValueError) as error:
        raise InputError(
            f'Cannot read {path} as TOML: {error}. Write a line such as target = ["yield"] for each option.'
        ) from error
