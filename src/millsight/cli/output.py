"""What commands print. The answer goes to standard output, and everything else to standard error."""

import json
import sys
from typing import Any

from millsight.errors import printable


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
    return "\n".join(map(printable, text.split("\n")))
