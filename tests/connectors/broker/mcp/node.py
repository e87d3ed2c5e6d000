"""Runs the programs in tests/node that need Node 22."""

import shutil
import subprocess
from functools import cache

import pytest

from tests.fakes.everything import NODE_FOLDER
from tests.support.needs import ROOT


@cache
def _node():
    for candidate in filter(None, map(shutil.which, (str(ROOT / ".tools/node/bin/node"), "node"))):
        # A version manager's shim needs the environment, so ask it for the real program.
        found = subprocess.check_output([candidate, "-p", "process.versions.node + ' ' + process.execPath"], text=True)
        version, path = found.strip().split(" ", 1)
        if int(version.split(".")[0]) >= 22:
            return path
    return None


def node_for(installed):
    """Skips the test if Node 22, or this path under node_modules, is missing."""
    if _node() is None or not installed.exists():
        pytest.skip(f"{installed.name} needs Node 22 (on the PATH or in .tools/node), and `npm ci` in tests/node.")
    return _node()


def run_program(name, *arguments, folder):
    program = NODE_FOLDER / "node_modules" / ".bin" / name
    command = [node_for(program), "--require", NODE_FOLDER / "loopback.cjs", program, *arguments]
    environment = {"HOME": str(folder), "NO_COLOR": "1"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=280, check=False
    )
