from django.db import models
from django.utils import timezone

from audit.ids import ID_LENGTH
from connectors.broker.gate.reading import Reading
from connectors.registry.models import Connector
from people.models import Agent, Person, TenantModel, Token


class Origin(models.TextChoices):
    ASK = "ask"
    MENTION = "mention"
    TASK = "task"
    REPEAT = "repeat"
    SCHEDULE = "schedule"
    WEBHOOK = "webhook"
    DATA_CHANGE = "data_change"


TRIGGERS = frozenset({Origin.SCHEDULE, Origin.WEBHOOK, Origin.DATA_CHANGE})


class Reader(models.TextChoices):
    """What gives a run's results to a model."""

    PROGRAM = "program", "The agent's own program"
    CLIENT = "client", "An MCP client"
    PATCHBAY = "patchbay", "Patchbay itself"


class Conversation(TenantModel):
    """What runs share. One opened with no key has a conversation to itself and its hand-offs."""

    read_by_gate = False

    key = models.CharField(max_length=64, blank=True, help_text="A digest of the key that the opener gave.")
    read = models.JSONField(default=list, blank=True, help_text="Where all that it holds came from.")
    pinned = models.BooleanField(default=False, help_text="It has read sensitive data, and stays on a local model.")

    class Meta(TenantModel.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["organisation", "key"], condition=~models.Q(key=""), name="conversation_key"
            )
        ]

    def __str__(self) -> str:
        return f"Conversation {self.pk}"

    @property
    def reading(self) -> Reading:
        return Reading.from_json(self.read)

    @property
    def review_mode(self) -> bool:
        return bool(self.read)


class Run(TenantModel):
    """`ended_at` is read afresh with every call. Only a take-over changes more, and it replaces the revision."""

    read_by_gate = False

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="runs")
    person = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="runs")
    origin = models.CharField(max_length=16, choices=Origin)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    handed_on_from = models.CharField(max_length=ID_LENGTH, blank=True)
    reader = models.CharField(max_length=16, choices=Reader, default=Reader.PROGRAM)
    answers_to_hosted = models.BooleanField(default=False, help_text="Handed on by a run that cannot be pinned.")
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    opener_token = models.ForeignKey(Token, models.CASCADE, null=True, blank=True, related_name="runs")
    opener_session = models.CharField(max_length=64, blank=True, editable=False, help_text="A digest of its key.")
    opener_password = models.CharField(
        max_length=64, blank=True, editable=False, help_text="Changes with the password, which ends every session."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(db_index=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @property
    def asked(self) -> bool:
        return self.origin not in TRIGGERS


class Status(models.TextChoices):
    WAITING = "waiting_approval"
    RUNNING = "running"
    OK = "ok"
    TOOL_ERROR = "tool_error"
    FAILED = "failed"
    REFUSED = "refused"
    REJECTED = "rejected"
    EXPIRED = "expired"


UNFINISHED = (Status.WAITING, Status.RUNNING)


class Call(TenantModel):
    """One call. It points to nothing, so that its record can be finished whatever is deleted meanwhile."""

    read_by_gate = False

    run_id = models.CharField(max_length=ID_LENGTH)
    status = models.CharField(max_length=20, choices=Status)
    code = models.CharField(max_length=40, blank=True)
    message = models.TextField(blank=True)
    fix_url = models.TextField(blank=True)
    details = models.TextField()
    about = models.JSONField(help_text="What both of its events say: who, which tool and which kind of key.")
    arguments_digest = models.CharField(max_length=64)
    idempotency = models.CharField(max_length=64, blank=True, help_text="A digest of the key, agent and person.")
    hourly_counter = models.CharField(max_length=2 * ID_LENGTH, blank=True, help_text="The connector, then whose hour.")
    hourly_number = models.BigIntegerField(null=True, blank=True, help_text="Its place among that counter's calls.")
    delegation_id = models.CharField(max_length=ID_LENGTH, blank=True)
    created_at = models.DateTimeField()
    sent_at = models.DateTimeField(null=True, blank=True)
    joined_at = models.DateTimeField(null=True, blank=True, help_text="When a repeat last asked for its outcome.")
    deadline = models.DateTimeField(null=True, blank=True, help_text="Set while it waits or runs: when that must end.")

    class Meta(TenantModel.Meta):
        indexes = [
            models.Index(fields=["run_id", "id"], name="call_by_run"),
            models.Index(fields=["hourly_counter", "sent_at"], name="call_hourly"),
            models.Index(
                fields=["organisation", "deadline"], condition=models.Q(deadline__isnull=False), name="call_unfinished"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["idempotency"], condition=models.Q(idempotency__gt=""), name="call_once")
        ]

    def __str__(self) -> str:
        return self.details


class Counter(TenantModel):
    """How many calls were sent under one name: a delegation and a day, or a call's `hourly_counter`.

    Under an agent's `tokens_name`, it counts model tokens.
    """

    read_by_gate = False

    name = models.CharField(max_length=2 * ID_LENGTH, unique=True)
    calls = models.BigIntegerField()
    last_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Counter {self.name}"


class Repeat(TenantModel):
    """A run that repeated the Idempotency-Key of another run's call, and so may read that call."""

    read_by_gate = False

    call_id = models.CharField(max_length=ID_LENGTH)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["call_id", "run"], name="repeat_once")]

    def __str__(self) -> str:
        return f"Repeat of call {self.call_id}"


class Payload(TenantModel):
    """A call's sealed arguments or result, kept for a while apart from the audit log."""

    read_by_gate = False

    class Part(models.TextChoices):
        ARGUMENTS = "arguments"
        RESULT = "result"
        FOR_AUDITORS = "for_auditors"
        REJECTED = "rejected"
        UNCUT = "uncut"

    call_id = models.CharField(max_length=ID_LENGTH)
    part = models.CharField(max_length=16, choices=Part)
    person_id = models.CharField(max_length=ID_LENGTH, blank=True)
    sealed = models.BinaryField()
    expires_at = models.DateTimeField(db_index=True)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["call_id", "part"], name="payload_part")]

    def __str__(self) -> str:
        return f"{self.get_part_display()} of call {self.call_id}"


class Failure(TenantModel):
    """Why a call failed, kept for a week apart from the audit log. Like a call, it points to nothing."""

    read_by_gate = False

    call_id = models.CharField(max_length=ID_LENGTH, unique=True)
    connector_id = models.CharField(max_length=ID_LENGTH)
    person_id = models.CharField(max_length=ID_LENGTH, blank=True)
    event_id = models.CharField(max_length=ID_LENGTH)
    tool = models.TextField()
    reason = models.CharField(max_length=40)
    upstream_status = models.PositiveSmallIntegerField(null=True, blank=True)
    sealed = models.BinaryField(help_text="The server's sentence.")
    private = models.BooleanField(help_text="Admins may not read the sentence.")
    to_weigh = models.BooleanField(help_text="It may show ill health, and the sweep has not yet seen it.")
    at = models.DateTimeField()

    class Meta(TenantModel.Meta):
        indexes = [
            models.Index(fields=["connector_id", "id"], name="failure_by_connector"),
            models.Index(fields=["person_id", "connector_id", "id"], name="failure_by_person"),
            models.Index(fields=["id"], condition=models.Q(to_weigh=True), name="failure_to_weigh"),
        ]

    def __str__(self) -> str:
        return f"Failure of call {self.call_id}"


class Message(TenantModel):
    """Something sealed that one process leaves for another: a cancellation, a question or its answer."""

    read_by_gate = False

    key = models.CharField(max_length=64, unique=True, help_text="A digest of what it is about.")
    sealed = models.BinaryField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Message {self.pk}"


class Approval(TenantModel):
    """The question put to people about one call. The call's status says whether it is still open."""

    read_by_gate = False

    call = models.OneToOneField(Call, models.CASCADE, related_name="approval")
    run = models.ForeignKey(Run, models.CASCADE, related_name="approvals")
    binding = models.CharField(max_length=64, help_text="A digest of all that the approval covers.")
    connector_name = models.CharField(max_length=80)
    expires_at = models.DateTimeField()
    approved_by = models.JSONField(default=list, blank=True, help_text="The ids of those who have approved so far.")
    read = models.JSONField(default=list, blank=True, help_text="What its conversation had read by then.")
    leak = models.TextField(blank=True, help_text="How the call could carry that away, if it could.")
    covered = models.JSONField(default=list, blank=True, help_text="The places that standing approvals fill.")
    not_covered = models.TextField(blank=True, help_text="Which bound of a standing approval the call is outside.")
    send_at = models.DateTimeField(
        null=True, blank=True, db_index=True, help_text="Set while it is approved, but its server has asked for a wait."
    )

    def __str__(self) -> str:
        return f"Approval of {self.call}"

    @property
    def reading(self) -> Reading:
        return Reading.from_json(self.read)


class ApprovalMail(TenantModel):
    """That a person has been mailed about an approval, or is being. Rows of one mail share their `claimed_at`."""

    read_by_gate = False

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="mails")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    claimed_at = models.DateTimeField()
    sent = models.BooleanField(default=False)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["approval", "person"], name="approval_mail_once")]

    def __str__(self) -> str:
        return f"Mail to {self.person} about approval {self.approval_id}"


class Effect(models.TextChoices):
    DENY = "deny"
    APPROVE = "approve", "Ask for approval"


class Rule(TenantModel):
    """An admin's condition on every call of the organisation."""

    name = models.CharField(max_length=80)
    when = models.TextField(help_text="In CEL.")
    effect = models.CharField(max_length=8, choices=Effect)
    enabled = models.BooleanField(default=True)
    steps = models.PositiveIntegerField(default=0, help_text="The most work that it takes on an ordinary call.")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="rule_name")]

    def __str__(self) -> str:
        return self.name


class Covers(models.TextChoices):
    """Whose word a standing approval stands for."""

    ME = "me", "What its giver asks for"
    APPROVER = "approver", "The approver's part of what others ask for"
    TRIGGERS = "triggers", "The agent's triggers"


class StandingApproval(TenantModel):
    """A person's approval, given ahead and within bounds. Calls count themselves in it without a new revision."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="standing_approvals")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    connector = models.ForeignKey(Connector, models.CASCADE, related_name="+")
    covers = models.CharField(max_length=16, choices=Covers, default=Covers.ME)
    tools = models.JSONField(default=dict, help_text="By name, digests of the definition, endpoint, key and account.")
    sealed_limits = models.BinaryField(default=b"", help_text="On each argument. They hold values from a call.")
    when = models.TextField(blank=True, help_text="In CEL.")
    after_reading = models.JSONField(default=list, blank=True, help_text="The ids of connectors.")
    after_webhooks = models.BooleanField(default=False)
    calls_per_day = models.PositiveIntegerField(null=True, blank=True, help_text="Empty if it was given by the hour.")
    used = models.PositiveIntegerField(default=0)
    used_on = models.DateField(null=True, blank=True)
    given_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    warned = models.BooleanField(default=False, help_text="Its giver has heard that it ends soon.")

    def __str__(self) -> str:
        return f"{self.person} lets {self.agent} use {', '.join(self.tool_names)}"

    @property
    def tool_names(self) -> list[str]:
        return sorted(self.tools)

    @property
    def used_today(self) -> int:
        return self.used if self.used_on == timezone.now().date() else 0
