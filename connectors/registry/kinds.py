"""What a tool does, how risky it is and whether it can be used."""

from django.db.models import TextChoices

from people.levels import RISK_RANK, Risk


class Kind(TextChoices):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"

    @property
    def rank(self) -> int:
        return KIND_RANK[self]


class ToolState(TextChoices):
    OK = "ok", "OK"
    NEW = "new"
    PAUSED = "paused"
    GONE = "gone"


# Compare by rank: the members themselves are strings, and would sort alphabetically.
KIND_RANK: dict[str, int] = {kind: rank for rank, kind in enumerate(Kind)}

_DEFAULT_RISK: dict[str, Risk] = {Kind.READ: Risk.LOW, Kind.WRITE: Risk.MEDIUM, Kind.DESTRUCTIVE: Risk.HIGH}


def default_risk(kind: str) -> Risk:
    return _DEFAULT_RISK[kind]


def allowed_risks(kind: str) -> list[Risk]:
    """The kind's own risk and its neighbours, lowest first."""
    return [risk for risk in Risk if abs(risk.rank - default_risk(kind).rank) <= 1]


def higher_risk(first: str, second: str) -> Risk:
    return Risk(max(first, second, key=RISK_RANK.__getitem__))
