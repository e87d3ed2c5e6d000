"""An OpenAI Agents agent whose tools come from Patchbay. See ../building/examples.md."""

import asyncio
import os
import sys

from agents import Agent, Runner, set_default_openai_api, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp

PATCHBAY = os.environ.get("PATCHBAY_URL", "http://127.0.0.1:8000")

set_tracing_disabled(True)  # Traces would carry the tools' results to OpenAI, whichever model answers.
set_default_openai_api("chat_completions")


async def main():
    address = f"{PATCHBAY}/mcp/acme/sales-assistant?wait=240"
    headers = {"Authorization": f"Bearer {os.environ['PATCHBAY_TOKEN'].strip()}"}
    # Patchbay holds a write for up to `wait` seconds while a person decides. The SDK would give up after 5.
    async with MCPServerStreamableHttp({"url": address, "headers": headers}, client_session_timeout_seconds=300) as mcp:
        agent = Agent(name="Sales assistant", model=os.environ["MODEL"], mcp_servers=[mcp])
        print(f"Writes wait for you at {PATCHBAY}/approvals", flush=True)
        print((await Runner.run(agent, sys.argv[1])).final_output)


asyncio.run(main())
