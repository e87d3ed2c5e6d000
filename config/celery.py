"""The Celery application and its schedule. The broker is chosen in the settings."""

import time
from datetime import UTC, datetime
from typing import Any

from celery import Celery, signals
from celery.schedules import schedule
from django.db import connections

from people.request_id import request_id

# Seconds between runs. Beat remembers nothing across restarts, so work that is due less often than hourly
# belongs in a sweep that reads its due dates from our tables.
SWEEPS = {
    "connectors.assistant.tasks.sweep_turns": 5,
    "connectors.assistant.tasks.sweep_schedules": 15,
    "connectors.assistant.tasks.destroy_expired_chats": 3600,
    "connectors.broker.tasks.sweep_calls": 15,
    "connectors.broker.tasks.sweep_health": 5,
    "connectors.broker.tasks.sweep_access_requests": 60,
    "connectors.broker.tasks.sweep_approval_mail": 60,
    "connectors.broker.tasks.sweep_standing_approvals": 300,
    "connectors.broker.webhooks.tasks.sweep_deliveries": 60,
    "connectors.clients.tasks.sweep_clients": 3600,
    "connectors.console.destinations.tasks.sweep_destinations": 5,
    "connectors.console.destinations.tasks.forget_old_alerts": 3600,
    "connectors.console.tasks.chain_events": 10,
    "connectors.console.tasks.make_checkpoints": 3600,
    "connectors.console.tasks.apply_retention": 3600,
    "connectors.console.usage.tasks.count_usage": 10,
    "connectors.console.usage.tasks.forget_old_usage": 3600,
    "connectors.registry.tasks.sweep_listings": 5,
    "connectors.registry.tasks.sweep_grants": 30,
    "connectors.registry.tasks.remove_gone_tools": 3600,
    "people.tasks.sweep_invitations": 60,
    "people.tasks.note_heartbeat": 10,
    "people.tasks.finish_offboarding": 60,
    "people.tasks.forget_expired_sessions": 3600,
    "people.tasks.forget_ended_credentials": 3600,
}


def _steady_now() -> datetime:
    """By the wall clock, beat would stand still for as long as that clock was set back."""
    return datetime.fromtimestamp(time.monotonic(), UTC)


# Celery's Django fix-up would put the current folder ahead of Patchbay's own modules.
app = Celery("patchbay", fixups=[])
app.set_default()
app.config_from_object("django.conf:settings", namespace="CELERY")
app.add_defaults(
    lambda: {
        "task_ignore_result": True,
        "result_expires": None,  # Or beat adds a clean-up job of its own, timed by the wall clock.
        "task_publish_retry": False,
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "worker_enable_remote_control": False,
        "worker_redirect_stdouts": False,
        "beat_scheduler": "celery.beat:Scheduler",
        "beat_schedule": {
            # They expire, so that a worker coming back does not find a pile of them.
            task: {"task": task, "schedule": schedule(seconds, nowfun=_steady_now), "options": {"expires": seconds}}
            for task, seconds in SWEEPS.items()
        },
    }
)


@signals.setup_logging.connect
def _keep_django_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


@signals.before_task_publish.connect
def _pass_request_id_on(headers: dict[str, Any], **_: Any) -> None:
    headers["request_id"] = request_id.get()


@signals.task_prerun.connect
def _take_request_id(task: Any, task_id: str, **_: Any) -> None:
    request_id.set(task.request.get("request_id") or task_id)


@signals.task_postrun.connect
def _end_task(task: Any, **_: Any) -> None:
    request_id.set("")
    if not task.request.is_eager:
        connections.close_all()
