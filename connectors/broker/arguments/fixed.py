"""Puts an admin's fixed values into a call's arguments, in place of whatever its agent sent for them."""

import json
import re
import unicodedata
from typing import Any

from connectors.broker.arguments.checker import ArgumentChecker, CheckedArguments
from connectors.registry.schemas.tree import Json
from connectors.registry.tools.fixed import folded, needs_person, with_email

_REACHES_INSIDE = re.compile(r"[\[.\x00]")
"""Servers read `repo[0]` and `repo.name` as parts of `repo`, and some stop at a NUL."""


class FixedArguments:
    def __init__(self, values: Json) -> None:
        self._values = values
        self.names = sorted(values)
        self.need_person = needs_person(list(values.values()))
        self._by_spelling = {_spelling(name): name for name in values}

    def check(self, checker: ArgumentChecker, arguments: Json, email: str) -> CheckedArguments:
        values = with_email(self._values, email)
        free, overruled = {}, set()
        for sent, value in arguments.items():
            if (name := self._meant_by(sent, checker)) is None:
                free[sent] = value
            elif value is not None and value != values[name]:
                overruled.add(name)
        checked = checker.check({**values, **free})
        # Mending goes by the schema alone, and the other arguments can choose which part of it applies.
        if not checked.problem and _exactly(values) != _exactly({it: checked.arguments.get(it, ...) for it in values}):
            problem = "They do not go with those that an admin has fixed."
            return CheckedArguments(free, f"The arguments do not fit the tool. {problem}", {"arguments": problem})
        return checked._replace(overruled=tuple(sorted(overruled)))

    def _meant_by(self, sent: str, checker: ArgumentChecker) -> str | None:
        """The fixed argument that a server could take this name for. One that the schema lists is its own."""
        name = checker.own_names.get(sent, sent)
        if name in self._values:
            return name
        if name in checker.shape.names:
            return None
        name = unicodedata.normalize("NFKC", name)
        stem = _REACHES_INSIDE.split(name, maxsplit=1)[0]
        return self._by_spelling.get(_spelling(name), self._by_spelling.get(_spelling(stem)))


def _spelling(name: str) -> str:
    # Through upper case too, as Java and .NET compare: a dotless i is then an i.
    return folded(unicodedata.normalize("NFKD", name).upper()) or name


def _exactly(values: dict[str, Any]) -> str:
    """Tells 1 from true, and null from nothing."""
    return json.dumps(values, sort_keys=True, default=lambda _: {"": "absent"})
