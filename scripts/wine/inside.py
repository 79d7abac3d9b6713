"""Runs a command on a private display."""

import subprocess
import sys

from agentd.game.headless import private_display

with private_display((1024, 768)):
    sys.exit(subprocess.run(sys.argv[1:]).returncode)
