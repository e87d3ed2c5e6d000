"""Background jobs: triggers, and the sweeps for work that is due and conversations no longer to be kept."""

from celery import shared_task
from django.db.models import Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from audit.pacing import batches
from connectors.assistant.chats.actions import destroy
from connectors.assistant.models import Chat, Schedule
from connectors.assistant.triggers import deliveries, schedules
from connectors.assistant.turns.jobs import work_turn
from connectors.assistant.turns.lease import due_turns
from people.changes import changing
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from people.tasks import queue, tenant_task

_AT_A_TIME = 200
_CHATS_AT_A_TIME = 25


@tenant_task
def run_schedule(organisation_id: str, schedule_id: str) -> None:
    if organisation := Organisation.objects.filter(pk=organisation_id).first():
        schedules.run_if_due(schedule_id, by=Principal.of_system(organisation))


@tenant_task
def answer_deliveries(organisation_id: str, agent_id: str) -> None:
    if organisation := Organisation.objects.filter(pk=organisation_id).first():
        deliveries.answer_deliveries(agent_id, by=Principal.of_system(organisation))


@shared_task
def sweep_turns() -> None:
    """Every organisation's oldest comes before anybody's second."""
    place = Window(RowNumber(), partition_by="organisation_id", order_by="due_at")
    with all_tenants():
        due = list(due_turns().order_by(place, "due_at").values_list("organisation_id", "pk")[:_AT_A_TIME])
    for organisation_id, turn_id in due:
        queue(work_turn, organisation_id, turn_id)
    for organisation_id, agent_id in agents_with_deliveries():
        queue(answer_deliveries, organisation_id, agent_id)


def agents_with_deliveries() -> set[tuple[str, str]]:
    with all_tenants():
        return set(deliveries.to_answer().values_list("organisation_id", "webhook__agent_id").distinct())


@shared_task
def sweep_schedules() -> None:
    with all_tenants():
        due = list(Schedule.objects.filter(due_at__lte=timezone.now()).values_list("organisation_id", "pk"))
    for organisation_id, schedule_id in due:
        queue(run_schedule, organisation_id, schedule_id)


@shared_task
def destroy_expired_chats() -> None:
    expired = Chat.objects.filter(expires_at__lte=timezone.now()).values_list("pk", flat=True)
    with all_tenants():
        organisation_ids = set(expired.values_list("organisation_id", flat=True))
    for organisation in Organisation.objects.filter(pk__in=organisation_ids):
        by = Principal.of_system(organisation)
        with tenant_scope(organisation.pk):
            for ids in batches(list(expired.all()), _CHATS_AT_A_TIME):
                with changing(by):
                    destroy(Chat.objects.filter(pk__in=expired.filter(pk__in=ids)), by=by)
