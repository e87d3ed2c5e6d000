"""What the suite starts for each scenario. It only hands the scenario to the test's process, so it starts at once."""

import os
import socket
import sys

port, url = sys.argv[1:]
with socket.create_connection(("127.0.0.1", int(port))) as test:
    scenario, context = os.environ["MCP_CONFORMANCE_SCENARIO"], os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")
    test.sendall(f"{scenario}\n{url}\n{context}\n".encode())
    sys.exit(test.makefile().read() or None)
