"""A person on Ask, without a browser."""

import html
import json
import re

from django.utils.html import strip_tags

from connectors.assistant.turns.prompts import TITLE_REQUEST
from tests.fakes.models import Say

HTMX = {"HX-Request": "true"}


def words_in(markup):
    return " ".join(html.unescape(strip_tags(markup)).split())


def is_for_a_title(body):
    return body["messages"][0]["content"] == TITLE_REQUEST


def play(model, *replies, title="A title"):
    """Has the fake give these replies in turn, apart from when it is asked for a title."""
    waiting = list(replies)
    model.answer = lambda body: Say(title) if is_for_a_title(body) else waiting.pop(0) if waiting else Say("Done.")


def calling(tool, connector="acme-crm", **arguments):
    return Say(calls=[(f"{connector}__{tool}" if connector else tool, arguments)])


def questions_to(model):
    return [body for body in model.bodies if not is_for_a_title(body)]


def told(model):
    """The outcomes of tools in the model's latest request."""
    return [message["content"] for message in questions_to(model)[-1]["messages"] if message["role"] == "tool"]


class Talk:
    def __init__(self, client, path):
        self.client, self.path, self.id = client, path, path.rpartition("/")[2]

    def events(self):
        with self.client.stream("GET", f"{self.path}/live") as reply:
            assert reply.status_code == 200
            for line in reply.iter_lines():
                if line.startswith("event: "):
                    name = line.removeprefix("event: ")
                elif line.startswith("data: "):
                    yield name, json.loads(line.removeprefix("data: "))

    def until(self, *states):
        """Follows the last turn, as the page does, until it rests in one of the states."""
        for _ in range(200):
            for name, data in self.events():
                if name == "heading":
                    self.title = data["title"]
                elif name == "turn":
                    self.html, self.text = data["html"], words_in(data["html"])
                    self.state = re.search(r'data-state="(\w+)"', self.html)[1]
                    if self.state in states == ("waiting",) and self.waits():
                        return self
            if data["again_in"] is None:
                break
        assert self.state in states, self.text
        return self

    def waits(self):
        """A turn whose call was decided has no card, though it has yet to go on."""
        return "Waiting for approval" in self.text

    def press(self, button="", status=200, **fields):
        reply = self.client.post(f"{self.path}/{button}".rstrip("/"), data=fields, headers=HTMX)
        assert reply.status_code == status, reply.text
        return reply

    def say(self, question, then="answered"):
        self.press(question=question)
        return self.until(then)

    def decide(self, verdict="approve", **fields):
        self.press(
            "decide", approval=re.search(r'name="approval" value="(\w+)"', self.html)[1], verdict=verdict, **fields
        )
        return self

    def page(self):
        reply = self.client.get(self.path)
        assert reply.status_code == 200
        return words_in(reply.text)


def begin(client, question="Hello", agent="sales-assistant"):
    reply = client.post("/ask", data={"agent": agent, "question": question})
    assert reply.status_code == 302, words_in(reply.text)
    return Talk(client, reply.headers["location"])


def ask(client, question="Hello", then="answered", **options):
    return begin(client, question, **options).until(then)
