"""Starts the official server-everything from npm, on loopback and with a clean environment."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.fakes.server import free_port, listens, wait_until

NODE_FOLDER = Path(__file__).parent.parent / "node"
PROGRAM = NODE_FOLDER / "node_modules" / ".bin" / "mcp-server-everything"
PATHS = {"streamableHttp": "/mcp", "sse": "/sse"}


@contextmanager
def server_everything(transport="streamableHttp", port=None):
    """Gives the MCP address."""
    node = shutil.which("node")
    if node is None or not PROGRAM.exists():
        pytest.skip("server-everything needs Node, and `npm ci` in tests/node.")
    # A version manager's shim needs the environment, so ask it for the real program.
    node = subprocess.check_output([node, "-p", "process.execPath"], text=True).strip()
    port = port or free_port()
    command = [node, "--require", NODE_FOLDER / "loopback.cjs", PROGRAM, transport]
    with subprocess.Popen(command, env={"PORT": str(port)}, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or listens(port), seconds=60)
            assert process.poll() is None, "server-everything stopped as it started."
            yield f"http://127.0.0.1:{port}{PATHS[transport]}"
        finally:
            process.kill()
