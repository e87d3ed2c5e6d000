"""Every kind of event, and who can cause one."""

from dataclasses import dataclass

from django.db import models


class EventType(models.TextChoices):
    CALL_STARTED = "connector_call_started"
    CALLED = "connector_called"
    CALL_REFUSED = "connector_call_refused"
    ARGUMENTS_VIEWED = "arguments_viewed"

    APPROVAL_REQUESTED = "approval_requested"
    APPROVAL_GIVEN = "approval_given"
    APPROVAL_REJECTED = "approval_rejected"
    APPROVAL_LAPSED = "approval_lapsed"
    STANDING_APPROVAL_CHANGED = "standing_approval_changed"

    RUN_OPENED = "run_opened"
    RUN_ENDED = "run_ended"
    WEBHOOK_CHANGED = "webhook_changed"
    DELIVERY_RECEIVED = "delivery_received"
    DELIVERY_CHANGED = "delivery_changed"
    CONVERSATION_PINNED = "conversation_pinned"
    CONVERSATION_CHANGED = "conversation_changed"
    SCHEDULE_CHANGED = "schedule_changed"
    MODEL_CALLED = "model_called"
    MODEL_TESTED = "model_tested"

    CONNECTOR_CHANGED = "connector_changed"
    CONNECTOR_TESTED = "connector_tested"
    CONNECTION_CHANGED = "connection_changed"
    KEY_ADDED = "connector_key_added"
    KEY_REMOVED = "connector_key_removed"
    KEY_REJECTED = "connector_key_rejected"
    KEY_REVOKED = "connector_key_revocation"
    TOOL_CHANGED = "tool_changed"
    TOOLSET_CHANGED = "toolset_changed"
    SHARED_KEY_ACKNOWLEDGED = "shared_key_acknowledged"
    RULE_CHANGED = "rule_changed"
    NETWORK_CHANGED = "network_changed"
    DESTINATION_CHANGED = "destination_changed"
    DESTINATION_TESTED = "destination_tested"

    ORGANISATION_CHANGED = "organisation_changed"
    ORGANISATION_PURGED = "organisation_purged"
    SETUP_EXPORTED = "setup_exported"
    DATA_KEY_ROTATED = "data_key_rotated"
    PERSON_CHANGED = "person_changed"
    PERSON_OFFBOARDED = "person_offboarded"
    INVITATION_CHANGED = "invitation_changed"
    TEAM_CHANGED = "team_changed"
    GRANT_CHANGED = "grant_changed"
    AGENT_CHANGED = "agent_changed"
    DELEGATION_CHANGED = "delegation_changed"
    ACCESS_REQUESTED = "access_requested"
    ACCESS_GRANTED = "access_granted"
    ACCESS_DECLINED = "access_declined"
    MODEL_CHANGED = "model_changed"
    TOKEN_CHANGED = "token_changed"
    CONSENT_CHANGED = "consent_changed"
    CLIENT_CHANGED = "client_changed"
    SSO_CHANGED = "sso_changed"
    SSO_LINKED = "sso_linked"
    SSO_REFUSED = "sso_refused"
    SCIM_TOKEN_CHANGED = "scim_token_changed"

    SIGNED_IN = "signed_in"
    SIGNED_OUT = "signed_out"
    ACCOUNT_CHANGED = "account_changed"
    LOGIN_LINK_MADE = "login_link_made"
    EXPORTED = "audit_exported"
    RETENTION_CHANGED = "audit_retention_changed"
    RETENTION_APPLIED = "audit_retention_applied"


@dataclass(frozen=True, slots=True)
class Actor:
    """Who did it, by value, so that an event still says so once they are deleted."""

    kind: str
    """person, agent, front_end, directory, operator or system."""
    name: str
    """An email, an agent's slug or a front end's name."""
    door: str
    """web, api, admin, cli, scim or task."""
    credential: str = ""
    """The id of the token, where one was used."""


SYSTEM = Actor(kind="system", name="patchbay", door="task")
