"""A LangChain agent whose tools come from Patchbay. See ../building/examples.md."""

import asyncio
import os
import sys

from fastmcp.client.transports import StreamableHttpTransport
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

PATCHBAY = os.environ.get("PATCHBAY_URL", "http://127.0.0.1:8000")


async def main():
    # Patchbay holds a write for up to `wait` seconds while a person decides. LangChain allows it 300.
    address = f"{PATCHBAY}/mcp/acme/sales-assistant?wait=240"
    async with MCPAdapter(StreamableHttpTransport(address, auth=os.environ["PATCHBAY_TOKEN"].strip())) as patchbay:
        agent = create_agent(f"openai:{os.environ['MODEL']}", await patchbay.list_tools(), checkpointer=InMemorySaver())
        chat = {"configurable": {"thread_id": "example"}}
        state = await agent.ainvoke({"messages": [sys.argv[1]]}, chat)
        # A call that waits interrupts the agent with a link. Accepting says only that the link was shown.
        while pauses := state.get("__interrupt__"):
            [request] = pauses[0].value["requests"]
            print(request["message"], request["url"], flush=True)
            shown = {"responses": {request["key"]: {"action": "accept"}}}
            state = await agent.ainvoke(Command(resume={pauses[0].id: shown}), chat)
        print(state["messages"][-1].text)


asyncio.run(main())
