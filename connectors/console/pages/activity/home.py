"""Home and the Inbox."""

from typing import Any

from connectors.broker.approvals import queue
from connectors.console.audit.programs import programs_behind
from connectors.console.pages.activity import attention
from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.pagination import paginate
from connectors.registry.access import may_add_connectors
from connectors.registry.models import Connector
from people.access import visible_notices
from people.actions.inbox import mark_read
from people.models import Agent, Notice

_CALLS_SHOWN = 8


class Home(PageView):
    template_name = "console/activity/home.html"

    def get_context(self) -> dict[str, Any]:
        calls = attention.recent_calls(self.by, self.person, _CALLS_SHOWN)
        agents = dict(Agent.objects.filter(slug__in={call.agent for call in calls}).values_list("slug", "name"))
        connectors = dict(Connector.objects.filter(slug__in={it.connector for it in calls}).values_list("slug", "name"))
        programs = programs_behind({call.credential for call in calls}, by=self.by)
        steps = attention.first_steps(self.by)
        return {
            "waiting": queue.waiting_for(self.by),
            "items": attention.needing_attention(self.by, self.person),
            "steps": steps,
            "steps_done": sum(step.done for step in steps),
            "next_step": next((step for step in steps if not step.done), None),
            "may_add_connectors": may_add_connectors(self.by),
            "calls": [
                (
                    call,
                    agents.get(call.agent, call.agent),
                    connectors.get(call.connector, call.connector),
                    programs.get(call.credential),
                )
                for call in calls
            ],
        }


_ICONS = {
    "review": "eye",
    "tools_changed": "git-compare",
    "needs_attention": "alert-triangle",
    "key_needed": "key",
    "tokens_of_leaver": "user-off",
}


class Inbox(PageView):
    template_name = "console/activity/inbox.html"

    def get_context(self) -> dict[str, Any]:
        notices = visible_notices(self.by).order_by("-created_at", "-pk")
        unread = notices.filter(read_at=None)
        only_unread = self.request.GET.get("show") == "unread"
        page = paginate(self.request, unread if only_unread else notices)
        return {
            "page": page,
            "rows": [(notice, _ICONS.get(notice.kind, "bell")) for notice in page],
            "unread": unread.count(),
            "only_unread": only_unread,
        }


class ReadAll(ActionView):
    def act(self) -> None:
        mark_read(by=self.by)


class Read(ActionView):
    def act(self) -> str | None:
        notice = Notice.objects.fetch(pk=self.kwargs["notice_id"], person=self.person)
        mark_read([notice], by=self.by)
        return notice.link if "open" in self.request.POST else None
