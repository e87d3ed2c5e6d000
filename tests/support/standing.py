"""Giving standing approvals over the API."""

from datetime import timedelta

from django.utils import timezone


def offer(session, **terms):
    """Posts one for `update` at Acme CRM, whose own results the conversation may have read."""
    usual = {
        "agent": "sales-assistant",
        "connector": "acme-crm",
        "tools": ["update"],
        "covers": "me",
        "calls_per_day": 100,
        "expires_at": (timezone.now() + timedelta(days=7)).isoformat(),
        "after_reading": [terms.get("connector", "acme-crm")],
    }
    return session.post("/api/standing-approvals", json=usual | terms)


def give(session, **terms):
    reply = offer(session, **terms)
    assert reply.status_code == 201, reply.text
    return reply.json()
