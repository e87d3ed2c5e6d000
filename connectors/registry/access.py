"""Which connectors someone sees and manages."""

from django.db.models import Q

from connectors.registry.models import Connection, Connector, KeyMode, State
from connectors.registry.permissions import ConnectorRole, why_not_manage
from people.errors import Forbidden
from people.models.tenant import TenantQuerySet
from people.principal import Principal


def may_add_connectors(by: Principal) -> bool:
    return by.is_admin or bool(by.managed_team_ids)


def standing(by: Principal, connector: Connector) -> ConnectorRole:
    person_id = by.person.pk if by.person else ""
    status = connector.status
    return ConnectorRole(
        admin=by.is_admin,
        owner=connector.created_by_id == person_id and may_add_connectors(by),
        draft=connector.state == State.DRAFT,
        paused_it=connector.paused_by_id == person_id,
        in_review=status.review_asked_at is not None,
        returned=bool(status.review_note),
        test_failed=status.failed or status.key_untested,
        entered=frozenset(status.entered),
        proved=frozenset(status.proved),
    )


def refuse(reason: str) -> None:
    """Raises when a rule gave a reason."""
    if reason:
        raise Forbidden(reason, code="admin_required")


def visible_connectors() -> TenantQuerySet[Connector]:
    """Everyone sees every connector's name, state and key mode. The rest is for those who manage it."""
    return Connector.objects.including("connection", "status", "created_by", "paused_by")


def managed_connectors(by: Principal) -> TenantQuerySet[Connector]:
    if by.is_admin:
        return visible_connectors()
    return visible_connectors().filter(created_by=by.person) if by.managed_team_ids else visible_connectors().none()


def managed_connector(by: Principal, **lookup: str) -> Connector:
    """Fetches and authorises in one step."""
    by.require_manage_scope()
    connector = visible_connectors().fetch(**lookup)
    refuse(why_not_manage(standing(by, connector)))
    return connector


def connectors_wanting_own_key(by: Principal) -> TenantQuerySet[Connector]:
    open_to_them = ~Q(state=State.DRAFT) | Q(pk__in=managed_connectors(by).values("pk"))
    return visible_connectors().exclude(key_mode=KeyMode.COMPANY).filter(open_to_them)


def visible_connections(by: Principal) -> TenantQuerySet[Connection]:
    by.require_admin("see connections")
    return Connection.objects.get_queryset().prefetch_related("connectors")
