"""What an organisation's rules say about a call."""

from dataclasses import dataclass
from typing import NamedTuple


class Cited(NamedTuple):
    id: str
    name: str
    denies: bool


@dataclass(frozen=True, slots=True)
class Ruling:
    denied_by: Cited | None = None
    fault: str = ""
    """Why that rule could not be applied, when that is why it denies."""
    held_by: tuple[Cited, ...] = ()
    undecided: tuple[Cited, ...] = ()
    """Rules that turn on the arguments, when there are none to look at."""

    @property
    def may_hold(self) -> bool:
        return bool(self.held_by) or not all(rule.denies for rule in self.undecided)

    @property
    def message(self) -> str:
        if self.denied_by is None:
            return ""
        if self.fault:
            return f"The rule “{self.denied_by.name}” denies this call because {self.fault}. An admin can change it."
        return f"The rule “{self.denied_by.name}” denies this call. An admin can change it."

    def with_nobody_to_ask(self) -> "Ruling":
        if not self.held_by:
            return self
        return Ruling(self.held_by[0], "it asks for approval, which a list or a completion cannot wait for")


NO_RULING = Ruling()
