"""The design kit: `{% load kit %}`. Larger pieces are drawn by the templates in templates/kit."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.template import Context
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString, mark_safe

from connectors.console.pages import fields, navigation
from connectors.console.pages.pagination import Page
from people import mail, page_urls

register = template.Library()
register.simple_tag(fields.control)
register.simple_tag(fields.options)
register.simple_tag(mail.can_send, name="can_send_mail")
register.filter(fields.is_optional)
register.filter(fields.plain_labels)

_UNITS = (("year", 365.25 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))
_ALERT_ICONS = {"info": "info-circle", "success": "circle-check", "warning": "alert-triangle", "danger": "alert-circle"}
_STATES = {
    "success": "live ok active approved on connected working",
    "warning": "paused waiting waiting_approval pending outcome_unknown",
    "danger": "needs_attention failing failed refused rejected tool_error",
    "info": "new invited",
}
_TONE_OF_STATE = {state: tone for tone, states in _STATES.items() for state in states.split()}


def _draw(context: Context, piece: str, **values: Any) -> SafeString:
    """Renders a piece with its own values only, so that none of a page's names can leak into it."""
    assert context.template is not None  # noqa: S101
    shared = {name: context.get(name) for name in ("request", "csrf_token")}
    return context.template.engine.get_template(f"kit/{piece}.html").render(context.new(shared | values))


@register.simple_block_tag
def capture(content: SafeString) -> SafeString:
    return mark_safe(content.strip())  # noqa: S308 - already rendered, and so already escaped


@register.simple_block_tag
def sentence_case(content: SafeString) -> SafeString:
    """For allauth's headings and buttons, which come in title case."""
    return SafeString(content.strip().capitalize())


@register.filter
def attribute(value: object) -> SafeString:
    """Captured text counts as safe, yet a quotation mark in it would end an attribute."""
    return SafeString(conditional_escape(str(value)).replace('"', "&quot;"))


@register.simple_tag(takes_context=True, name="navigation")
def navigation_sections(context: Context) -> list[navigation.NavSection]:
    request = context["request"]
    return navigation.sections(request.principal, request.path) if hasattr(request, "principal") else []


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("vendor/tabler-icons/sprite.svg")
    return format_html('<svg class="pb-icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag
def avatar(name: object) -> SafeString:
    initials = "".join(word[0] for word in str(name).split()[:2]).upper()
    return format_html('<span class="pb-avatar" aria-hidden="true">{}</span>', initials)


@register.simple_tag
def back(label: str, href: str) -> SafeString:
    return format_html('<a class="pb-back" href="{}">{}{}</a>', href, icon("chevron-left"), label)


@register.simple_tag
def badge(label: str, tone: str = "neutral") -> SafeString:
    return format_html('<span class="pb-badge pb-tone-{}">{}</span>', tone, label)


@register.simple_tag
def status(state: str, label: str = "", tone: str = "") -> SafeString:
    """A state's badge, in the same colour wherever that state is shown."""
    label = label or ("OK" if state == "ok" else state.replace("_", " ").capitalize())
    tone = tone or _TONE_OF_STATE.get(state, "neutral")
    return format_html('<span class="pb-badge pb-badge-dot pb-tone-{}">{}</span>', tone, label)


def _span(seconds: float) -> str:
    """Rounded, in the largest unit that fits twice, so that it is never far out."""
    unit, length = next((each for each in _UNITS if seconds >= 1.99 * each[1]), _UNITS[-1])
    count = round(seconds / length)
    return f"{count}\xa0{unit}{'' if count == 1 else 's'}"


@register.simple_tag
def when(moment: datetime | None, never: str = "Never") -> SafeString:
    if not moment:
        return format_html('<span class="text-secondary">{}</span>', never)
    seconds = (moment - timezone.now()).total_seconds()
    if seconds > 0:
        text = "in under a minute" if seconds < 60 else f"in {_span(seconds)}"
    else:
        text = "just now" if seconds > -60 else f"{_span(-seconds)} ago"
    exact = f"{moment.astimezone(UTC):%d %b %Y, %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(timespec="seconds"), exact, text)


@register.simple_block_tag(takes_context=True)
def card(context: Context, content: SafeString, title: str = "", **options: Any) -> SafeString:
    """Options: subtitle, action, id, flush (no padding, for a table), narrow (for a form), danger."""
    return _draw(context, "card", content=content, title=title, **options)


@register.simple_block_tag(takes_context=True)
def alert(context: Context, content: SafeString, tone: str = "info", title: str = "", live: bool = False) -> SafeString:
    tone = "danger" if tone == "error" else tone
    return _draw(context, "alert", content=content, tone=tone, icon=_ALERT_ICONS[tone], title=title, live=live)


@register.simple_block_tag(takes_context=True)
def empty_state(context: Context, content: SafeString, title: str, text: str = "", icon: str = "inbox") -> SafeString:
    """The content is the fix: a button or a link."""
    return _draw(context, "empty", content=content, title=title, text=text, icon=icon)


@register.simple_block_tag(takes_context=True)
def table(context: Context, content: SafeString, *headings: str) -> SafeString:
    """The content is the rows. An empty heading marks a column of actions."""
    return _draw(context, "table", content=content, headings=headings)


@register.simple_block_tag
def tabs(content: SafeString, label: str) -> SafeString:
    return format_html('<nav class="pb-tabs" aria-label="{}">{}</nav>', label, content)


@register.simple_tag(takes_context=True)
def tab(
    context: Context, label: str, href: str, count: int = 0, exact: bool = False, current: bool | None = None
) -> SafeString:
    if current is None:
        current = navigation.is_at(context["request"].path, href, exact=exact)
    counter = format_html('<span class="pb-count">{}</span>', count) if count else ""
    marker = SafeString(' aria-current="page"' if current else "")
    return format_html('<a href="{}"{}>{}{}</a>', href, marker, label, counter)


@register.simple_block_tag(takes_context=True)
def search(context: Context, content: SafeString, label: str, target: str = "results") -> SafeString:
    """Sends `q`, and any filters in the content, and replaces the element whose id is `target`."""
    return _draw(context, "search", content=content, label=label, target=target)


@register.simple_tag(takes_context=True)
def pager(context: Context, page: Page[Any]) -> SafeString:
    return _draw(context, "pager", page=page)


@register.simple_block_tag
def facts(content: SafeString) -> SafeString:
    return format_html('<dl class="pb-facts">{}</dl>', content)


@register.simple_block_tag
def fact(content: SafeString, label: str) -> SafeString:
    return format_html("<div><dt>{}</dt><dd>{}</dd></div>", label, content)


@register.simple_tag(takes_context=True)
def copy_button(context: Context, text: str, what: str = "") -> SafeString:
    return _draw(context, "copy_button", text=text, what=what)


@register.simple_tag(takes_context=True)
def snippet(context: Context, text: str, what: str = "") -> SafeString:
    return _draw(context, "snippet", text=text, what=what)


@register.simple_tag(takes_context=True)
def secret(context: Context, text: str, title: str = "Your new token") -> SafeString:
    return _draw(context, "secret", text=text, title=title)


@register.simple_tag(takes_context=True)
def post_button(context: Context, url: str, label: str, **options: Any) -> SafeString:
    """Options: confirm, tone, icon, small, about (for screen readers). Any other is posted as a hidden field."""
    look = {name: options.pop(name, "") for name in ("confirm", "tone", "icon", "small", "about")}
    return _draw(context, "post_button", url=url, label=label, fields=options, **look)


@register.simple_block_tag(takes_context=True)
def toast(context: Context, content: SafeString, tone: str = "info", id: str = "") -> SafeString:
    return _draw(context, "toast", content=content, tone=tone, id=id)


@register.simple_block_tag
def stepper(content: SafeString) -> SafeString:
    return format_html('<ol class="pb-stepper" aria-label="Steps">{}</ol>', content)


@register.simple_tag(takes_context=True)
def step(context: Context, label: str, href: str = "", done: bool = False, current: bool = False) -> SafeString:
    return _draw(context, "step", label=label, href=href, done=done, current=current)


@register.simple_tag(takes_context=True, name="form")
def whole_form(context: Context, form: Any, submit: str = "Save", cancel: str = "", action: str = "") -> SafeString:
    return _draw(context, "form", form=form, submit=submit, cancel=cancel, action=action)


@register.simple_tag(takes_context=True)
def form_errors(context: Context, form: Any) -> SafeString:
    """The error summary and the shared-key warning. `{{ form }}` has it already."""
    return _draw(context, "form_errors", form=form, faulty=[field for field in form if field.errors])


@register.filter
def asks_for_access(fix_url: str) -> bool:
    return urlsplit(fix_url or "").path == urlsplit(page_urls.ask_for_access("")).path
