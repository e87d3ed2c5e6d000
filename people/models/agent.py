from django.db import models

from people.levels import Clearance, Risk
from people.models.person import Person, Team
from people.models.tenant import TenantModel


class LanguageModel(TenantModel):
    """The model behind an agent. With no address Patchbay cannot reach it, and it only declares a clearance."""

    class Kind(models.TextChoices):
        OPENAI = "openai", "OpenAI-compatible"
        ANTHROPIC = "anthropic", "Anthropic"

    name = models.CharField(max_length=80)
    model = models.CharField(max_length=200, blank=True, help_text="What its vendor calls it.")
    clearance = models.CharField(max_length=16, choices=Clearance, default=Clearance.INTERNAL)
    local = models.BooleanField(default=False)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.OPENAI)
    base_url = models.CharField(max_length=2000, blank=True)
    sealed_values = models.BinaryField(blank=True, default=b"", help_text="What the marks in its address stand for.")
    sealed_key = models.BinaryField(blank=True, default=b"")
    pin_target = models.BooleanField(default=False, help_text="Conversations that read sensitive data move to it.")
    request_settings = models.JSONField(default=dict, blank=True, help_text="Put into every request to it.")
    context_tokens = models.PositiveIntegerField(null=True, blank=True, help_text="How much it can read at once.")

    class Meta(TenantModel.Meta):
        verbose_name = "model"
        constraints = [
            models.UniqueConstraint(fields=["organisation", "name"], name="model_name"),
            models.UniqueConstraint(
                fields=["organisation"], condition=models.Q(pin_target=True), name="one_pin_target"
            ),
            models.CheckConstraint(
                condition=models.Q(pin_target=False) | models.Q(local=True) & ~models.Q(base_url=""),
                name="pin_target_is_local",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Discovery(models.TextChoices):
    """How an MCP client learns of an agent's tools."""

    AUTOMATIC = "automatic", "Search first when there are more than 50"
    ALL = "all", "List them all"
    SEARCH = "search", "Search first"


class Agent(TenantModel):
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=100, allow_unicode=True)
    team = models.ForeignKey(Team, models.RESTRICT, null=True, blank=True, related_name="agents")
    instructions = models.TextField(blank=True)
    model = models.ForeignKey(
        LanguageModel,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="agents",
        help_text="With none, the agent is cleared for internal data only.",
    )
    routed = models.BooleanField(default=False, help_text="It reaches its model through Patchbay, and no other way.")
    active = models.BooleanField(default=True)
    open_to_anyone = models.BooleanField(default=True, help_text="True until its first delegation, and never again.")
    hands_on_to = models.ManyToManyField(
        "self", symmetrical=False, through="HandOff", through_fields=("agent", "target"), related_name="+"
    )
    approvers = models.ManyToManyField(Person, through="AgentApprover", related_name="approves_for")
    approve_from_risk = models.CharField(
        max_length=16, choices=Risk, blank=True, help_text="Reads of this risk or more wait for approval too."
    )
    approval_seconds = models.PositiveIntegerField(default=600)
    trigger_approval_seconds = models.PositiveIntegerField(default=24 * 3600)
    discovery = models.CharField(max_length=16, choices=Discovery, default=Discovery.AUTOMATIC)
    daily_tokens = models.PositiveBigIntegerField(null=True, blank=True, help_text="Model tokens per day, in UTC.")
    daily_tokens_per_person = models.PositiveBigIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "slug"], name="agent_slug")]

    def __str__(self) -> str:
        return self.name


class HandOff(TenantModel):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="hand_offs")
    target = models.ForeignKey(Agent, models.CASCADE, related_name="+")

    class Meta(TenantModel.Meta):
        verbose_name = "hand-off"
        constraints = [models.UniqueConstraint(fields=["agent", "target"], name="hand_off_once")]

    def __str__(self) -> str:
        return f"{self.agent} may hand on to {self.target}"


class AgentApprover(TenantModel):
    """Stays when its person is offboarded, so that the agent's second approval passes to admins and is not lost."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["agent", "person"], name="approver_once")]

    def __str__(self) -> str:
        return f"{self.person} approves for {self.agent}"


class Delegation(TenantModel):
    """Whom an agent acts for: a person, a team, or everybody when it names neither."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="delegations")
    person = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="delegations")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="delegations")
    expires_at = models.DateTimeField(null=True, blank=True)
    risk_limit = models.CharField(max_length=16, choices=Risk, default=Risk.CRITICAL)
    daily_budget = models.PositiveIntegerField(null=True, blank=True, help_text="Calls per day, counted in UTC.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta(TenantModel.Meta):
        constraints = [
            models.CheckConstraint(
                condition=models.Q(person__isnull=True) | models.Q(team__isnull=True), name="delegation_one_subject"
            ),
            models.UniqueConstraint(fields=["agent", "person"], name="delegation_once_for_person"),
            models.UniqueConstraint(fields=["agent", "team"], name="delegation_once_for_team"),
            models.UniqueConstraint(
                fields=["agent"], condition=models.Q(person=None, team=None), name="delegation_once_for_everybody"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.agent} acts for {self.person or self.team or 'everybody'}"

    def save(self, **options: object) -> None:
        Agent.objects.filter(pk=self.agent_id, open_to_anyone=True).update(open_to_anyone=False)
        super().save(**options)
