"""Lets a form save only what its user changed.

Each form carries its baseline: how its fields stood when the page was drawn. When it comes back, a field that its user
left alone takes the value that is stored now, and a tick list takes only the ticks that they moved.

A form's `initial` is taken to be what is stored. Where part of it is only a suggestion, the form's `stored` says what
is. A form that makes something new has nothing stored: it has no `initial`, or says `creates = True`.
"""

from hashlib import sha256
from typing import Any, TypedDict

from django import forms
from django.core.signing import BadSignature, Signer
from django.http import QueryDict

FIELD = "_baseline"

Value = str | list[str]


class Baseline(TypedDict):
    form: str
    person: str
    fields: dict[str, Value]


def baseline_of(form: forms.BaseForm, person_id: str) -> str:
    fields = {name: value if isinstance(value, list) else _digest(value) for name, value in _stored(form).items()}
    baseline = Baseline(form=_identity(form), person=person_id, fields=fields)
    return Signer(salt=__name__).sign_object(baseline, compress=True)


def baselines_in(posted: QueryDict) -> dict[str, Baseline]:
    """By the text that was posted."""
    found = {}
    for text in posted.getlist(FIELD):
        try:
            found[text] = Signer(salt=__name__).unsign_object(text)
        except BadSignature:
            continue
    return found


def posted_baseline(form: forms.BaseForm, posted: QueryDict) -> str:
    return next((text for text, it in baselines_in(posted).items() if it["form"] == _identity(form)), "")


def merge(form: forms.BaseForm, data: QueryDict) -> list[tuple[str | None, str]]:
    """Brings `data` up to date with what others changed, and returns the conflicts as form errors."""
    if not (text := posted_baseline(form, data)):
        return []
    shown = baselines_in(data)[text]["fields"]
    conflicts: list[tuple[str | None, str]] = []
    unseen = []
    for name, now in _stored(form).items():
        field, was = form[name], shown.get(name)
        typed = _as_posted(field, field.field.widget.value_from_datadict(data, form.files, field.html_name))
        if was in (None, now if isinstance(now, list) else _digest(now)) or typed == now:
            continue
        if isinstance(now, list):
            ticks = (set(now) - (set(was or ()) - set(typed))) | (set(typed) - set(was or ()))
            # An empty list often means no limit, which neither of the two chose.
            if ticks or not (now and typed):
                data.setlist(field.html_name, sorted(ticks))
                continue
        elif was == _digest(str(typed)):
            data.setlist(field.html_name, [now] if now else [])
            unseen.append(str(field.label))
            continue
        said = _in_words(field, now)
        conflicts.append((name, f"This was changed to {said} while this page was open. Save again to use yours."))
    if unseen and any(is_secret(field) and data.get(field.html_name) for field in form):
        changed = f"These were changed while this page was open: {', '.join(unseen)}."
        conflicts.append((None, f"{changed} Your key has not been used. Check them, then save again."))
    return conflicts


def is_secret(field: forms.BoundField) -> bool:
    return isinstance(field.field.widget, forms.PasswordInput)


def _identity(form: forms.BaseForm) -> str:
    return f"{type(form).__name__} {form.auto_id}"


def _stored(form: forms.BaseForm) -> dict[str, Value]:
    stored = getattr(form, "stored", {})
    if getattr(form, "creates", False) or not (form.initial or stored):
        return {}
    return {
        field.name: _as_posted(field, stored.get(field.name, field.initial))
        for field in form
        if not (is_secret(field) or field.field.disabled or field.field.widget.needs_multipart_form)
    }


def _as_posted(field: forms.BoundField, value: Any) -> Value:
    widget = field.field.widget
    if isinstance(widget, forms.CheckboxInput):
        return "on" if value else ""
    text: Any = widget.format_value(field.field.prepare_value(value))
    if isinstance(field.field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        return sorted(set(text or ()))
    return ("".join(text) if isinstance(text, list) else str(text or "")).replace("\r\n", "\n")


def _digest(text: str) -> str:
    return sha256(text.strip().encode(errors="replace")).hexdigest()[:16]


def _in_words(field: forms.BoundField, value: Value) -> str:
    if isinstance(field.field.widget, forms.CheckboxInput):
        return "on" if value else "off"
    labels = {str(choice): str(label) for choice, label in getattr(field.field, "choices", ())}
    words = ", ".join(labels.get(it, it) for it in ([value] if isinstance(value, str) else value))
    return f"“{words}”" if words else "nothing"
