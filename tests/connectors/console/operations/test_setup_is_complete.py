"""A new model, field or connector setting is either exported, or named here with the reason why not."""

from connectors.console.setup_files.file import SHAPE
from connectors.console.setup_files.reader import Many
from people.models import Organisation
from tests.guarantees.world import TENANT_MODELS

# Where each model's fields stand in the file, under their own names.
EXPORTED = {
    "people.Organisation": "organisation",
    "people.Person": "people",
    "people.Team": "teams",
    "people.Grant": "teams.managers",
    "people.LanguageModel": "models",
    "people.Agent": "agents",
    "people.Delegation": "agents.acts_for",
    "webhooks.Webhook": "agents.webhooks",
    "assistant.Schedule": "agents.schedules",
    "registry.Connection": "connectors",
    "registry.Connector": "connectors",
    "registry.Tool": "connectors.tools",
    "toolsets.Toolset": "connectors.toolsets",
    "broker.Rule": "rules",
    "sso.Provider": "sso",
    "sso.GroupTeam": "sso.groups",
}
# Fields that the file gives in another form.
ELSEWHERE = {
    "teams": "people.Grant.team people.Person.teams people.Membership.team",
    "teams.people": "people.Membership.person",
    "teams.leads": "people.Membership.leads",
    "agents": "people.Delegation.agent people.HandOff.agent people.AgentApprover.agent"
    " webhooks.Webhook.agent assistant.Schedule.agent",
    "agents.schedules.question": "assistant.Schedule.sealed_question",
    "agents.schedules.paused": "assistant.Schedule.due_at",
    "agents.hands_on_to": "people.HandOff.target",
    "agents.approvers": "people.AgentApprover.person",
    "connectors": "registry.Connector.connection registry.Connector.source_settings registry.Tool.connector"
    " toolsets.Toolset.connector registry.ApiDocument.connector",
    "connectors.document": "registry.ApiDocument.packed",
    "connectors.document_url": "registry.ApiDocument.url",
    "connectors.definitions": "registry.Tool.definition",
    "connectors.tools.kind": "registry.Tool.marked_read",
    "connectors.toolsets": "toolsets.ToolsetTool.toolset toolsets.ToolsetTeam.toolset toolsets.Gift.toolset",
    "connectors.toolsets.tools": "toolsets.ToolsetTool.tool",
    "connectors.toolsets.teams": "toolsets.ToolsetTeam.team",
    "connectors.toolsets.agents": "toolsets.Gift.agent",
    "connectors.toolsets.for_nobody": "toolsets.Toolset.limited",
    "organisation.networks": "registry.NetworkAllowance.target",
    "sso": "sso.GroupTeam.provider",
}
LEFT_OUT = {
    "a secret, or a way in": """
        vault.DataKey vault.Key vault.OAuthGrant vault.OAuthClient vault.PendingSignIn people.Token people.TokenAgent
        people.Invitation people.InvitationTeam clients.Credential scim.ScimToken people.LanguageModel.sealed_key
        sso.Provider.sealed_secret webhooks.Webhook.sealed_secret webhooks.Webhook.sealed_old_secret
        webhooks.Webhook.old_secret_until people.LanguageModel.sealed_values registry.Connection.sealed_values
        registry.Connector.sealed_values registry.ApiDocument.sealed_values destinations.Destination""",
    "somebody's own word, to be given again": """
        people.FrontEndConsent clients.Consent broker.StandingApproval toolsets.Gift.acknowledged
        people.Organisation.sso_required assistant.Schedule.person registry.Tool.approvable_ahead""",
    "what has happened": """
        people.Notice registry.ToolChange registry.ConnectorStatus broker.Conversation broker.Run broker.Call
        registry.KeyWait broker.Failure broker.Counter
        broker.Repeat broker.Payload broker.Message broker.Approval broker.ApprovalMail sso.Identity
        people.Person.user people.Person.offboarded_at people.Person.cleared_at registry.Connector.paused_by
        registry.Connector.paused_at registry.Tool.state registry.Tool.pending registry.Tool.gone_at
        registry.ApiDocument.given_by registry.ApiDocument.read_at sso.Provider.connected_at webhooks.Delivery
        webhooks.Webhook.refused_at webhooks.Webhook.refusal assistant.Chat assistant.Turn
        people.AccessRequest people.Alert destinations.Feed destinations.DirectMessage
        usage.Tally usage.Bookmark""",
    "the directory's, which sends it again": "scim.ScimUser scim.ScimGroup scim.KeptMembership",
    "worked out from the rest": """
        registry.GoogleApi registry.Tool.digest registry.Tool.served registry.ApiDocument.digest broker.Rule.steps
        registry.ApiDocument.about registry.ApiDocument.operations registry.ApiDocument.request_lines""",
}
BOOKKEEPING = ("id", "organisation", "created_at", "created_by")


def at(place):
    shape = SHAPE
    for name in place.split("."):
        shape = shape.fields[name]
        shape = shape.item if isinstance(shape, Many) else shape
    return shape


def test_every_field_is_exported_or_named_as_left_out():
    named = {name for names in (*ELSEWHERE.values(), *LEFT_OUT.values()) for name in names.split()}
    assert all(map(at, ELSEWHERE))
    known, missing = set(), []
    for model in (Organisation, *TENANT_MODELS):
        label = model._meta.label
        exported = at(EXPORTED[label]).fields if label in EXPORTED else ()
        for field in (*model._meta.fields, *model._meta.many_to_many):
            known |= (names := {label, f"{label}.{field.name}"})
            if field.name not in (*exported, *BOOKKEEPING) and not names & named:
                missing.append(f"{label}.{field.name}")
    assert not missing
    assert not named - known
