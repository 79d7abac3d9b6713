"""The process of a script's run. Its stdin and stdout carry messages, so nothing else may reach them."""

import os
import signal


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # until the run heeds it; the script hears it too
    with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
        requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)

    from agentd.inference.process import spare_worker

    with spare_worker():
        from agentd.api.host import host

        host(requests, replies)


if __name__ == "__main__":
    main()
