"""Addresses of pages, for replies, notices and mail. Apps below the console name its pages only through these."""

from urllib.parse import quote, urlencode

from django.conf import settings


def absolute(path: str, organisation_slug: str) -> str:
    """A link that opens in the right organisation for someone who belongs to several."""
    page, hash_mark, anchor = path.partition("#")
    joiner = "&" if "?" in page else "?"
    return f"{settings.PUBLIC_URL}{page}{joiner}org={quote(organisation_slug)}{hash_mark}{anchor}"


def connector(slug: str, tab: str = "", anchor: str = "") -> str:
    return f"/connectors/{quote(slug)}" + (f"/{tab}" if tab else "") + (f"#{quote(anchor)}" if anchor else "")


def company_key(connector_slug: str) -> str:
    return connector(connector_slug, "settings", "id_company_key")


def agent(slug: str, anchor: str = "") -> str:
    return f"/agents/{quote(slug)}" + (f"#{anchor}" if anchor else "")


def agent_model(slug: str) -> str:
    return f"{agent(slug)}/settings#id_model"


def agent_budget(slug: str) -> str:
    return f"{agent(slug)}/settings#id_daily_tokens"


def ask_for_access(agent_slug: str, tool: str = "") -> str:
    return "/access/new?" + urlencode({"agent": agent_slug, **({"tool": tool} if tool else {})})


def access_request(request_id: str) -> str:
    return f"/access/{request_id}"


def models() -> str:
    return "/models"


def own_key(connector_slug: str) -> str:
    return f"/profile/connections#key-{quote(connector_slug)}"


def front_ends() -> str:
    return "/profile/front-ends"


def approval(approval_id: str) -> str:
    return f"/approvals/{approval_id}"


def standing_approval(standing_id: str) -> str:
    return f"/standing-approvals/{standing_id}"


def chat(chat_id: str) -> str:
    return f"/ask/{chat_id}"


def schedule(schedule_id: str) -> str:
    return f"/ask/schedules/{schedule_id}"


def rule(rule_id: str) -> str:
    return f"/rules/{rule_id}"


def audit_log(**filters: str) -> str:
    return f"/audit?{urlencode(filters)}"


def tokens() -> str:
    return "/tokens"


def single_sign_on(organisation_slug: str, then: str, *, confirm: bool = False) -> str:
    return f"/sso/{quote(organisation_slug)}?" + urlencode({"next": then, **({"confirm": "1"} if confirm else {})})


def one_time(page: str, token: str) -> str:
    return f"{settings.PUBLIC_URL}/{page}/{token}"
