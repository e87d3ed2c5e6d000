"""Ask: a new conversation, one that exists, and its buttons."""

from contextlib import suppress
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse

from audit.text import printable
from connectors.assistant.chats import actions
from connectors.assistant.chats.access import agents_to_ask, own_chats, readable_chats
from connectors.assistant.chats.seals import title_of
from connectors.assistant.models import Chat, TurnState
from connectors.assistant.turns.jobs import start
from connectors.broker.approvals import actions as approvals_actions
from connectors.broker.runtime.db_threads import release_connection
from connectors.console.client_guides.reach import reach_of
from connectors.console.pages.activity.card import RejectForm
from connectors.console.pages.ask.live import watch
from connectors.console.pages.ask.thread import whole_thread
from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.connectors.keys import OwnKeyForm
from connectors.console.pages.pagination import paginate
from connectors.registry.access import connectors_wanting_own_key
from connectors.registry.actions.own_keys import save_own_key
from people import page_urls
from people.access import askable_agents
from people.errors import Conflict, Invalid, NotFound, Problem
from people.models import Agent
from vault.sealing import load_keyring
from vault.secret import Secret

_RECENT = 25


def with_titles(chats: list[Chat]) -> list[tuple[Chat, str]]:
    if not chats:
        return []
    keyring = load_keyring()
    return [(chat, title_of(chat, keyring)) for chat in chats]


class AskPage(PageView):
    def around(self, agent: Agent | None) -> dict[str, Any]:
        """The list of conversations, and what the box for a question needs."""
        systems = reach_of(agent, self.person).systems if agent else []
        return {
            "agent": agent,
            "recent": with_titles(list(own_chats(self.person)[:_RECENT])),
            "systems": [system.name for system in systems if system.reads or system.writes],
        }


class NewChat(AskPage):
    template_name = "console/ask/new.html"

    def get_context(self) -> dict[str, Any]:
        agents = {agent.slug: agent for agent in agents_to_ask(self.person)}
        last_asked = own_chats(self.person).values_list("agent__slug", flat=True).first()
        team_ids = set(self.person.teams.values_list("pk", flat=True))
        of_own_teams = (slug for slug, agent in agents.items() if agent.team_id in team_ids)
        wanted = (self.request.GET.get("agent"), last_asked, *of_own_teams, *agents)
        agent = next((agents[slug] for slug in wanted if slug in agents), None)
        return {**self.around(agent), "agents": list(agents.values())}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        slug = printable(request.POST.get("agent", ""), 200)
        agent = askable_agents(self.person).filter(slug=slug).first()
        if agent is None:
            problem = Invalid("Choose an agent that you may ask.")
            if Agent.objects.filter(slug=slug, active=True).exists():
                problem.extra["fix_url"] = page_urls.ask_for_access(slug)
            raise problem
        chat = actions.begin(agent, request.POST.get("question", ""), by=self.by, session=request.session)
        return self.go(page_urls.chat(chat.pk))


class History(PageView):
    template_name = "console/ask/history.html"

    def get_context(self) -> dict[str, Any]:
        page = paginate(self.request, own_chats(self.person))
        return {"page": page, "rows": with_titles(page.rows)}


class OneChat(PageView):
    def load(self) -> None:
        chat = readable_chats(self.by).filter(pk=self.kwargs["chat_id"]).first()
        if chat is None:
            raise NotFound("There is no such conversation of yours. It may have been deleted.")
        self.chat = chat


class ChatPage(OneChat, AskPage):
    template_name = "console/ask/chat.html"
    fragments = ("thread",)
    sent: OwnKeyForm | None = None

    def get_context(self) -> dict[str, Any]:
        chat = self.chat
        context = {"chat": chat, "thread": whole_thread(chat, self.by, self.sent)}
        if self.is_htmx:
            return context
        return {**context, **self.around(chat.agent), "title": title_of(chat, load_keyring())}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        self.act()
        return self.render(fragment="thread") if self.is_htmx else self.go(page_urls.chat(self.chat.pk))

    def act(self) -> None:
        actions.ask(self.chat, self.request.POST.get("question", ""), by=self.by, session=self.request.session)


class ChatButton(ChatPage):
    http_method_names = ["post"]


class Stop(ChatButton):
    def act(self) -> None:
        actions.stop(self.chat, by=self.by)


class TryAgain(ChatButton):
    def act(self) -> None:
        actions.try_again(self.chat, by=self.by, session=self.request.session)


class Decide(ChatButton):
    def act(self) -> None:
        """On the approval that the card showed, which may no longer be the one that the turn waits for."""
        posted, rejection = self.request.POST, RejectForm(self.request.POST)
        if posted.get("verdict") not in ("approve", "reject") or not rejection.is_valid():
            raise Invalid("Approve or reject the call. A reason can have at most 400 characters.")
        approval_id = printable(posted.get("approval", ""), 40)
        with suppress(Conflict):  # The thread shows what became of it.
            if posted["verdict"] == "approve":
                approvals_actions.approve(approval_id, by=self.by)
            else:
                approvals_actions.reject(approval_id, by=self.by, reason=rejection.cleaned_data["reason"])
        for turn in self.chat.turns.filter(state=TurnState.WAITING).defer("sealed"):
            start(turn)


class AddKey(ChatButton):
    def act(self) -> None:
        self.by.require_session("add a key", recent=True)
        slug = printable(self.request.POST.get("connector", ""), 200)
        connector = connectors_wanting_own_key(self.by).filter(slug=slug).first()
        if connector is None:
            raise Invalid("That system does not take your own key at present.")
        self.sent = form = OwnKeyForm(connector, self.request.POST)
        if form.is_valid():
            try:
                form.untested = not save_own_key(connector, Secret(form.cleaned_data["key"]), by=self.by)
            except Problem as problem:
                form.add_error("key", problem.message)


class Live(OneChat):
    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        watching = watch(self.chat.pk, self.by, request.GET.get("shown", ""))
        release_connection()
        headers = {"X-Accel-Buffering": "no"}
        return StreamingHttpResponse(watching.events(), content_type="text/event-stream", headers=headers)


class TitleForm(forms.Form):
    title = forms.CharField()


class Rename(OneChat, FormPage):
    form_class = TitleForm
    title = "Rename the conversation"

    def get_form_kwargs(self) -> dict[str, Any]:
        self.cancel_url = page_urls.chat(self.chat.pk)
        return {"initial": {"title": title_of(self.chat, load_keyring())}}

    def save(self, form: TitleForm) -> str:
        actions.rename(self.chat, form.cleaned_data["title"], by=self.by)
        return page_urls.chat(self.chat.pk)


class DeleteChat(OneChat, ActionView):
    def act(self) -> str:
        actions.delete(self.chat, by=self.by)
        self.say("Deleted the conversation.")
        if self.chat.person_id is None:
            return f"{page_urls.agent(self.chat.agent.slug)}/schedules"
        return "/ask/history" if "from_history" in self.request.POST else "/ask"
