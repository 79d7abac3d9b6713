"""The entry point. A stop must not wait for the command line's libraries to load."""

import sys

from agentd.agent.control.client import shortcut


def main() -> None:
    shortcut(sys.argv[1:])

    from agentd.agent import cli

    cli.main()


if __name__ == "__main__":
    main()
