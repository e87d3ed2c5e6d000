"""What starts an agent when nobody asks: its webhooks and its team's schedules."""

from collections.abc import Iterable

from connectors.assistant.chats.seals import question_of
from connectors.assistant.models import Schedule
from connectors.assistant.triggers.schedules import add_team_schedule, change_schedule, delete_schedule, set_paused
from connectors.broker.webhooks.actions import change_webhook, create_webhook, delete_webhook
from connectors.broker.webhooks.models import Webhook
from connectors.console.setup_files.reader import FLAG, TEXT, TIME, WHOLE, WORD, Entry
from connectors.console.setup_files.sections import Fields, Section
from people.errors import Invalid
from vault.sealing import load_keyring


class WebhooksSection(Section[Webhook]):
    name, unique = "webhooks", False
    fields = {
        "name": TEXT,
        "instructions": TEXT,
        "scheme": WORD,
        "signature_header": TEXT,
        "id_header": TEXT,
        "run_here": FLAG,
        "paused": FLAG,
    }

    def rows(self) -> Iterable[Webhook]:
        return Webhook.objects.filter(agent=self.parent)

    def save(self, row: Webhook | None, changes: Fields, entry: Entry) -> Webhook:
        if row is None:
            self.job.note(entry, "Its address is new. Replace its secret on its page, and give both to the sender.")
            return create_webhook(self.parent, by=self.by, **changes).webhook
        if "scheme" in changes:
            raise Invalid.field("scheme", "A webhook keeps its scheme. Add one under another name.")
        return change_webhook(row, by=self.by, **changes) if changes else row

    def delete(self, row: Webhook) -> None:
        delete_webhook(row, by=self.by)


class Schedules(Section[Schedule]):
    name, unique = "schedules", False
    fields = {
        "name": TEXT,
        "question": TEXT,
        "rhythm": WORD,
        "weekday": WHOLE,
        "at": TIME,
        "time_zone": TEXT,
        "paused": FLAG,
    }

    def rows(self) -> Iterable[Schedule]:
        return Schedule.objects.filter(agent=self.parent, person=None)

    def describe(self, row: Schedule) -> Fields:
        derived = {"question": question_of(row, load_keyring()), "paused": row.due_at is None}
        return {name: derived[name] if name in derived else getattr(row, name) for name in self.fields}

    def save(self, row: Schedule | None, changes: Fields, entry: Entry) -> Schedule:
        paused = changes.pop("paused", None)
        plan: Fields = (self.describe(row) if row else {"weekday": 0, "time_zone": "UTC"}) | changes
        plan.pop("paused", None)
        if missing := [name for name in ("question", "rhythm", "at") if name not in plan]:
            raise Invalid(f"Give its {missing[0]}.")
        if row is None:
            row = add_team_schedule(self.parent, by=self.by, **plan)
        elif changes:
            row = change_schedule(row, by=self.by, **plan)
        if paused is not None and paused != (row.due_at is None):
            set_paused(row, paused, by=self.by)
        return row

    def delete(self, row: Schedule) -> None:
        delete_schedule(row, by=self.by)
