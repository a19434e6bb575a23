"""Arguments in, exit status out."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from millsight.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    from cyclopts import CycloptsError, MissingArgumentError, UnusedCliTokensError

    from millsight.cli.app import dispatch
    from millsight.cli.output import tell

    try:
        dispatch(arguments)
    except (MissingArgumentError, UnusedCliTokensError) as error:
        tell(f"Error: {error} {_about_unused(error.unused_tokens or [], str(error))}".strip())
        return BAD_INPUT
    except (InputError, CycloptsError) as error:
        tell(f"Error: {error}")
        return BAD_INPUT
    except MemoryError:
        tell("Error: the job needs more memory than this computer has. Use fewer rows or columns, or --jobs 1.")
        return BAD_INPUT
    return 0


def _about_unused(words: Sequence[str], said: str) -> str:
    """What the parser leaves unsaid of the words that it could not place."""
    if options := [word for word in words if word.startswith("--")]:
        return "" if options[0] in said else f"This command has no option {options[0]}."
    return "An option takes one value: repeat it for several, and quote a name with spaces." if words else ""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a legacy code page lacks most characters
    gc.set_threshold(50_000)  # the libraries make a million lasting objects, and sweeping them costs a second
    try:
        status = run(sys.argv[1:])
        gc.freeze()  # spares the last sweeps at exit
        sys.exit(status)
    except KeyboardInterrupt:
        print("Stopped. Earlier output is unchanged.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # an ordinary exit would wait for the kernels that are still running
