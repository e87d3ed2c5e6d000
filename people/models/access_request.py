from django.db import models

from people.models.agent import Agent
from people.models.person import Person
from people.models.tenant import TenantModel


class AccessRequest(TenantModel):
    """A person's request that an agent act for them, or use a tool for them."""

    class State(models.TextChoices):
        OPEN = "open"
        GRANTED = "granted"
        DECLINED = "declined"

    read_by_gate = False

    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    tool = models.CharField(max_length=250, blank=True, help_text="As it was asked for. There may be no such tool.")
    reason = models.TextField()
    lacks = models.CharField(max_length=40, help_text="The code of the refusal that the notices were sent about.")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    answer = models.TextField(blank=True, help_text="What the person was told.")
    created_at = models.DateTimeField(auto_now_add=True)
    answered_at = models.DateTimeField(null=True, blank=True)

    class Meta(TenantModel.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["person", "agent", "tool"], condition=models.Q(state="open"), name="access_request_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.person} asks for {self.wanted}"

    @property
    def wanted(self) -> str:
        return f"{self.tool} through {self.agent}" if self.tool else self.agent.name

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def topic(self) -> str:
        return f"access:{self.pk}"
