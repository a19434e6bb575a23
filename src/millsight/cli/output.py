"""What commands print. The answer goes to standard output, and everything else to standard error."""

import json
import re
import sys
from typing import Any

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def answer(text: str) -> None:
    print(_harmless(text))


def tell(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def note(text: str) -> None:
    tell(f"Note: {text}")


def print_json(summary: dict[str, Any]) -> None:
    """ASCII only, so that it survives any console and any pipe."""
    print(json.dumps(summary, indent=2))


def _harmless(text: str) -> str:
    """A cell or a column name must not steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
