from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode

from django.utils.dateformat import format as format_date

from audit.text import printable
from connectors.console.pages.audit.sentences import label
from connectors.console.pages.base import PageView
from connectors.console.pages.usage.charts import Chart, Series, draw, duration, number
from connectors.console.usage.counts import UsageCounts
from connectors.console.usage.models import GONE, Grain
from connectors.console.usage.periods import PERIODS, read_usage
from connectors.registry.models import Connector
from people.models import Agent

MOST_ROWS = 50

_PARAMETERS = ("period", "connector", "agent")
_STEP_FORMATS = {Grain.HOUR: "j M, H:i", Grain.DAY: "j M"}


@dataclass(frozen=True)
class Line:
    """A row of a table."""

    name: str
    counts: UsageCounts
    link: str = ""
    share: float = 0
    """Its calls, in percent of the busiest row's."""

    @property
    def figures(self) -> dict[str, str]:
        counts = self.counts
        return {
            "Calls": number(counts.sent),
            "Failed": number(counts.failed),
            "Refused": number(counts.refused),
            "Median": duration(counts.median),
            "95th percentile": duration(counts.p95),
        }


class TokenLine(Line):
    @property
    def figures(self) -> dict[str, str]:
        tokens = self.counts.tokens
        return {
            "Tokens": number(self.counts.all_tokens),
            "Input": number(tokens["input"]),
            "Output": number(tokens["output"]),
            "Estimated": number(tokens["estimated"]),
        }


class UsagePage(PageView):
    template_name = "console/usage/usage.html"

    def load(self) -> None:
        asked = {name: printable(self.request.GET.get(name, ""), 200).strip().lower() for name in _PARAMETERS}
        self.period = asked["period"] if asked["period"] in PERIODS else "24h"
        self.only = {name: asked[name] for name in ("connector", "agent") if asked[name]}
        self.usage = read_usage(PERIODS[self.period], by=self.by, **self.only)

    def get_context(self) -> dict[str, Any]:
        usage, step_format = self.usage, _STEP_FORMATS[PERIODS[self.period].grain]
        steps = {format_date(start, step_format): counts for start, counts in usage.over_time.items()}
        names = {
            "connector": {"": "Tools that were not given", **dict(Connector.objects.values_list("slug", "name"))},
            "agent": dict(Agent.objects.values_list("slug", "name")),
        }
        refused = {"outcome": "refused", "since": f"{min(usage.over_time):%Y-%m-%d %H:%M}"}
        refused |= {kind: slug.partition(GONE)[0] for kind, slug in self.only.items()}
        callers = {slug: counts for slug, counts in usage.by_agent.items() if counts.sent or counts.refused}
        return {
            "usage": usage,
            "token_total": TokenLine("Total", usage.total),
            "token_lines": self._token_lines(names["agent"]),
            "total": Line("Total", usage.total),
            "periods": [(period.label, self._link(period=key), key == self.period) for key, period in PERIODS.items()],
            "filters": [(kind, _name(slug, names[kind]), self._link(**{kind: ""})) for kind, slug in self.only.items()],
            "charts": _charts(steps),
            "steps": [Line(name, counts) for name, counts in steps.items()],
            "tables": [
                (kind, self._lines(kind, found, names[kind]), len(found))
                for kind, found in (("connector", usage.by_connector), ("agent", callers))
            ],
            "reasons": [(label(code), count) for code, count in usage.total.refusals.most_common()],
            "refusals_link": f"/audit?{urlencode(refused)}",
        }

    def _lines(self, kind: str, found: dict[str, UsageCounts], names: dict[str, str]) -> list[Line]:
        most = max([1, *(counts.sent for counts in found.values())])
        return [
            Line(_name(slug, names), counts, slug and self._link(**{kind: slug}), 100 * counts.sent / most)
            for slug, counts in list(found.items())[:MOST_ROWS]
        ]

    def _token_lines(self, names: dict[str, str]) -> list[Line]:
        most_first = sorted(self.usage.by_agent.items(), key=lambda item: -item[1].all_tokens)[:MOST_ROWS]
        lines: list[Line] = [
            TokenLine(_name(slug, names), counts, self._link(agent=slug))
            for slug, counts in most_first
            if counts.all_tokens
        ]
        return [*lines, TokenLine("All agents", self.usage.total)] if len(lines) > 1 else lines

    def _link(self, **changes: str) -> str:
        query = {"period": self.period, **self.only, **changes}
        return "/usage?" + urlencode({name: value for name, value in query.items() if value})


def _name(slug: str, names: dict[str, str]) -> str:
    return f"{slug.partition(GONE)[0]} (deleted)" if GONE in slug else names.get(slug, slug)


def _charts(steps: dict[str, UsageCounts]) -> list[Chart]:
    calls = [Series("Sent", "accent", attrgetter("sent")), Series("Failed", "danger", attrgetter("failed"))]
    latency = [Series("95th percentile", "faint", attrgetter("p95")), Series("Median", "accent", attrgetter("median"))]
    return [
        draw("Calls", steps, calls, number),
        draw("Refusals", steps, [Series("Refused", "warning", attrgetter("refused"))], number),
        draw("Latency", steps, latency, duration),
    ]
