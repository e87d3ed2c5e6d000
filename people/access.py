"""Who may see and change what. Actions enforce these, and pages ask them to decide what to show.

Call them inside the principal's organisation. The querysets are lazy and unordered.
"""

from django.db.models import Q, QuerySet

from people.errors import Forbidden
from people.levels import CLEARANCE_RANK, Clearance
from people.models import (
    Agent,
    Delegation,
    Grant,
    Invitation,
    LanguageModel,
    Notice,
    Person,
    Team,
    Token,
    TokenKind,
    unexpired,
)
from people.models.tenant import TenantQuerySet
from people.principal import Principal


def manages_agents(by: Principal) -> bool:
    """An admin, or a manager for any team."""
    return by.is_admin or bool(by.managed_team_ids)


def sees_directory(by: Principal) -> bool:
    """Managers need people, teams and models to set up their agents; auditors need them to read the audit log."""
    return by.reads_record or manages_agents(by)


def require_directory(by: Principal) -> None:
    by.require_manage_scope()
    if not sees_directory(by):
        raise Forbidden("Only admins, managers and auditors can see this.", code="manager_required")


def may_change_agent(by: Principal, agent: Agent) -> bool:
    return by.manages(agent.team_id)


def require_manager(by: Principal, team_id: str | None, what: str) -> None:
    by.require_manage_scope()
    if not by.manages(team_id):
        raise Forbidden(f"Only an admin or a manager for the agent's team can {what}.", code="manager_required")


def may_change_approvers(by: Principal, agent: Agent) -> bool:
    """A manager may name the first ones. Changing them later could take a check away from the manager's own work."""
    return by.is_admin or (may_change_agent(by, agent) and not agent.approvers.exists())


def may_revoke_token(by: Principal, token: Token) -> bool:
    if by.is_admin or (by.token is not None and by.token.pk == token.pk):
        return True
    if token.agent is not None:
        return may_change_agent(by, token.agent)
    return by.may_manage and by.person is not None and token.person_id == by.person.pk


def managed_teams(by: Principal) -> QuerySet[Team]:
    return Team.objects.all() if by.is_admin else Team.objects.filter(pk__in=by.managed_team_ids)


def managed_agents(by: Principal) -> QuerySet[Agent]:
    """Also the agents that this principal may add as hand-offs."""
    return Agent.objects.all() if by.is_admin else Agent.objects.filter(team__in=by.managed_team_ids)


def askable_agents(person: Person) -> QuerySet[Agent]:
    covering = Q(person=person) | Q(team__in=person.teams.all()) | Q(person=None, team=None)
    delegated = Delegation.objects.filter(unexpired(), covering).values("agent_id")
    return Agent.objects.filter(Q(open_to_anyone=True) | Q(pk__in=delegated), active=True)


def choosable_models(by: Principal, agent: Agent | None = None) -> QuerySet[LanguageModel]:
    """A clearance is an admin's word, so a manager cannot raise one.

    A new agent, which holds no toolsets yet, may take a model that the manager's agents already have.
    """
    if by.is_admin:
        return LanguageModel.objects.all()
    present = agent.model if agent else None
    rank = CLEARANCE_RANK[present.clearance if present else Clearance.INTERNAL]
    choosable = Q(clearance__in=Clearance.values[: rank + 1], local=False)
    peers = managed_agents(by).filter(pk=agent.pk) if agent else managed_agents(by)
    return LanguageModel.objects.filter(choosable | Q(pk__in=peers.values("model_id")))


def visible_agents(by: Principal) -> TenantQuerySet[Agent]:
    agents = Agent.objects.get_queryset()
    if by.reads_record:
        return agents
    if by.person is None:
        return agents.none()
    return agents.filter(Q(team__in=by.managed_team_ids) | Q(pk__in=askable_agents(by.person)))


def visible_people(by: Principal) -> QuerySet[Person]:
    """Those who have not been offboarded."""
    people = Person.objects.filter(offboarded_at=None)
    return people if sees_directory(by) else people.filter(pk=_person_id(by))


def visible_teams(by: Principal) -> TenantQuerySet[Team]:
    teams = Team.objects.get_queryset()
    return teams if sees_directory(by) else teams.filter(people=_person_id(by))


def visible_models(by: Principal) -> QuerySet[LanguageModel]:
    return LanguageModel.objects.all() if sees_directory(by) else LanguageModel.objects.none()


def visible_delegations(by: Principal) -> TenantQuerySet[Delegation]:
    delegations = Delegation.objects.including("agent", "person", "team")
    return delegations if by.reads_record else delegations.filter(agent__team__in=by.managed_team_ids)


def visible_grants(by: Principal) -> TenantQuerySet[Grant]:
    grants = Grant.objects.including("person", "team")
    return grants if by.reads_record else grants.filter(person=_person_id(by))


def visible_invitations(by: Principal) -> QuerySet[Invitation]:
    invitations = Invitation.objects.including("invited_by").prefetch_related("teams")
    return invitations if by.is_admin else invitations.none()


def visible_tokens(by: Principal) -> TenantQuerySet[Token]:
    """Those that have not been revoked."""
    tokens = Token.objects.including("person", "agent", "created_by").prefetch_related("agents").filter(revoked_at=None)
    return (
        tokens if by.reads_record else tokens.filter(Q(person=_person_id(by)) | Q(agent__team__in=by.managed_team_ids))
    )


def front_ends() -> TenantQuerySet[Token]:
    """The working front ends, which every person may see in order to allow them."""
    tokens = Token.objects.get_queryset().prefetch_related("agents")
    return tokens.filter(unexpired(), kind=TokenKind.VOUCH, revoked_at=None)


def visible_notices(by: Principal) -> TenantQuerySet[Notice]:
    return Notice.objects.get_queryset().filter(person=_person_id(by))


def _person_id(by: Principal) -> str:
    return by.person.pk if by.person else ""
