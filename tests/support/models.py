"""A connected model in one line, and a run's side of the model endpoint."""

import json

from connectors.assistant.llm.actions import add_model
from people.actions.agents import change_agent
from people.notices import admins
from tests.fakes.models import FakeAnthropic
from vault.secret import Secret

CHAT = "/v1/chat/completions"


def connect_model(tenant, fake, name="Hosted", *, agents=(), **fields):
    """Cleared for restricted data. `agents` are given it, and routed."""
    kind = "anthropic" if isinstance(fake, FakeAnthropic) else "openai"
    usual = {"model": f"{name.lower()}-1", "clearance": "restricted", "kind": kind, "key": Secret(fake.key or "")}
    with tenant.scope():
        by = tenant.principal(admins().earliest("created_at"))
        model = add_model(by=by, name=name, base_url=fake.url, **{**usual, **fields})
        for agent in agents:
            change_agent(agent, by=by, model=model, routed=True)
    return model


def chat(run, said="Hello", **fields):
    """`said` is the user's text, or a value to send as JSON text."""
    message = {"role": "user", "content": said if isinstance(said, str) else json.dumps(said)}
    headers = {"Authorization": f"Bearer {run.token}"}
    return run.client.post(CHAT, json={"messages": [message], **fields}, headers=headers)


def answer(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["choices"][0]["message"]["content"]


def failure(reply):
    """The status and code, for comparing in one step."""
    return reply.status_code, reply.json()["error"]["code"]
