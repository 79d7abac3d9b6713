"""The entry point. A stop must not wait for the command line's libraries to load."""

import gc
import os
import sys
from contextlib import suppress

from agentd.control.client import shortcut
from agentd.errors import explain_shortage

_YOUNG_OBJECTS = 20_000
"""At Python's own 700, a seventh of the imports' time goes on looking for garbage."""


def main() -> None:
    _fill_closed_streams()
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        shortcut(sys.argv[1:])

        from agentd import cli

        cli.main()
    except Exception as error:
        if (shortage := explain_shortage(error)) is None:
            raise
        with suppress(OSError):
            sys.stderr.write(f"agentd: {shortage}\n")
        sys.exit(1)
    finally:
        _drop_unwritable_output()
        gc.freeze()  # or Python spends a tenth of a second on freeing what the system is about to take back


def _fill_closed_streams() -> None:
    """The next file to be opened would get a closed stream's number, and with it all stray output."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, encoding="utf-8")  # noqa: PTH123, SIM115 - it stays open
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def _drop_unwritable_output() -> None:
    """Python would try it once more on its way out, and replace our exit code with 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    main()
