"""Runs the command line as a user does."""

import os
import subprocess
import sys
from pathlib import Path

LABELQUORUM = Path(sys.executable).with_name("labelquorum")


def variables(**ours):
    """The environment without the developer's own Label Studio, Redis and data folder."""
    prefixes = ("LABEL_STUDIO_", "REDIS_", "LABELQUORUM_")
    kept = ("LABELQUORUM_LABEL_STUDIO_VERSION",)
    inherited = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(prefixes)}
    return inherited | {name: str(value) for name, value in ours.items()}


def labelquorum(*arguments, env=None):
    """In a process of its own."""
    command = [LABELQUORUM, *map(str, arguments)]
    return subprocess.run(command, env=env or variables(), capture_output=True, text=True, check=False)
