"""What a turn asks of its reader, in place: an approval, or their own key."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from connectors.assistant.chats.transcript import Step, Transcript
from connectors.assistant.models import Turn, TurnState
from connectors.broker.approvals import queue, standing
from connectors.broker.models import Approval, Status
from connectors.console.pages.activity.arguments import drawn_arguments
from connectors.console.pages.connectors.keys import OwnKeyForm
from connectors.registry.access import connectors_wanting_own_key
from connectors.registry.models import Connector
from connectors.registry.overview import own_keys
from people import page_urls
from people.models import Person
from people.principal import Principal
from vault.models import Key

_LACKS = {"scope_missing": "scope", "personal_key_rejected": "new_key"}


@dataclass(frozen=True)
class ApprovalCard:
    approval: Approval
    mine: bool
    others: list[Any]
    """The seats that someone else must fill."""
    arguments: dict[str, Any] | None
    """None when the reader has no say, or they are too many to show here."""
    may_stand: bool


@dataclass(frozen=True)
class KeyCard:
    connector: Connector
    lacks: str
    """`key`, `new_key` or `scope`. Empty once a working key has been saved."""
    form: OwnKeyForm | None
    link: str
    """Where to go when it cannot be done in place."""


def approval_card(turn: Turn, by: Principal) -> ApprovalCard | None:
    approval = queue.waiting().filter(call_id=turn.call_id).first() if turn.state == TurnState.WAITING else None
    if approval is None or approval.call.status != Status.WAITING:
        return None
    [card] = queue.cards([approval])
    mine = any(by.person in seat for seat in card.waits_for)
    drawn = drawn_arguments(card.arguments, 1) if mine and card.arguments is not None else None
    others = [seat for seat in card.waits_for if by.person not in seat]
    may_stand = bool(mine and by.person and standing.offer_on(approval, by.person))
    return ApprovalCard(approval, mine, others, drawn if drawn and drawn["part"].of == 1 else None, may_stand)


def key_cards(turn: Turn, transcript: Transcript, by: Principal, sent: OwnKeyForm | None = None) -> list[KeyCard]:
    """`sent` is a form to show again with its errors."""
    refused = {step.connector: step for step in transcript.work.every_step() if step.needs_key}
    if turn.is_under_way or not refused or by.person is None:
        return []
    keys, cards = own_keys(by.person), []
    for connector in connectors_wanting_own_key(by).filter(slug__in=refused).order_by("name"):
        key = keys.get(connector.pk)
        lacks = "key" if key is None else "" if key.works else "new_key"
        lacks = lacks or _still_lacks(refused[connector.slug], connector, by.person)
        if connector.uses_oauth:
            cards.append(KeyCard(connector, lacks, None, page_urls.own_key(connector.slug)))
        elif by.recently_signed_in:
            form = sent if sent and sent.connector == connector else OwnKeyForm(connector)
            cards.append(KeyCard(connector, lacks, form, ""))
        else:
            back = f"{page_urls.chat(turn.chat_id)}#key-{connector.slug}"
            confirm = f"{reverse('account_reauthenticate')}?{urlencode({'next': back})}"
            cards.append(KeyCard(connector, lacks, None, confirm))
    return cards


def _still_lacks(step: Step, connector: Connector, person: Person) -> str:
    """A key that works may be the one that fell short, or another account's. Only a newer one mends the refusal."""
    renewed = Key.objects.filter(person=person, connector_id=connector.pk, pk__gt=step.id).exists()
    return "" if renewed else _LACKS.get(step.code, "")
