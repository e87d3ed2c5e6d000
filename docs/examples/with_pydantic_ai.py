"""A pydantic-ai agent whose tools come from Patchbay. See ../building/examples.md."""

import os
import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

PATCHBAY = os.environ.get("PATCHBAY_URL", "http://127.0.0.1:8000")

# Patchbay holds a write for up to `wait` seconds while a person decides. pydantic-ai allows it 300.
patchbay = MCPToolset(
    f"{PATCHBAY}/mcp/acme/sales-assistant?wait=240",
    headers={"Authorization": f"Bearer {os.environ['PATCHBAY_TOKEN'].strip()}"},
    init_timeout=30,  # For connecting. Its own 5 seconds are short on a busy machine.
)
agent = Agent(f"openai-chat:{os.environ['MODEL']}", toolsets=[patchbay])

print(f"Writes wait for you at {PATCHBAY}/approvals", flush=True)
print(agent.run_sync(sys.argv[1]).output)
