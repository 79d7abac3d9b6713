"""Where agentd keeps things on this computer."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Models and whatever else can be fetched again."""
    return Path(os.environ.get("AGENTD_CACHE") or platformdirs.user_cache_dir("agentd", appauthor=False))


def config_folder() -> Path:
    """The user's own game configs and calibrations."""
    return Path(os.environ.get("AGENTD_CONFIG") or platformdirs.user_config_dir("agentd", appauthor=False))


def runs_folder() -> Path:
    """Run folders, where `--out` names no other place."""
    return platformdirs.user_state_path("agentd", appauthor=False) / "runs"
