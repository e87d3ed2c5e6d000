from people.models.access_request import AccessRequest
from people.models.agent import Agent, AgentApprover, Delegation, Discovery, HandOff, LanguageModel
from people.models.alert import Alert
from people.models.heartbeat import Heartbeat
from people.models.link import AccessLink, Invitation, InvitationTeam
from people.models.notice import Notice
from people.models.organisation import Organisation, Revision
from people.models.person import Grant, Membership, Person, Role, Team, unexpired
from people.models.tenant import TenantModel
from people.models.token import FrontEndConsent, Scope, Token, TokenAgent, TokenKind
from people.models.user import User

__all__ = [
    "AccessLink",
    "AccessRequest",
    "Agent",
    "AgentApprover",
    "Alert",
    "Delegation",
    "Discovery",
    "FrontEndConsent",
    "Grant",
    "HandOff",
    "Heartbeat",
    "Invitation",
    "InvitationTeam",
    "LanguageModel",
    "Membership",
    "Notice",
    "Organisation",
    "Person",
    "Revision",
    "Role",
    "Scope",
    "Team",
    "TenantModel",
    "Token",
    "TokenAgent",
    "TokenKind",
    "User",
    "unexpired",
]
