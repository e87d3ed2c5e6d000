"""Binds an act of approval to what the page showed: the page posts back a receipt for those facts."""

from collections.abc import Collection, Mapping

from django.core.signing import BadSignature, Signer

from people.errors import Conflict

FIELD = "as_shown"
_LISTED_AT_MOST = 12


def receipt_for(facts: Mapping[str, str]) -> str:
    return Signer(salt=__name__).sign_object(dict(facts), compress=True)


def require_same(receipt: str, facts: Mapping[str, str], only: Collection[str] | None = None) -> None:
    """Refuses, and says what differs, unless the facts are as the receipt has them."""
    try:
        shown = Signer(salt=__name__).unsign_object(receipt)
    except BadSignature:
        raise Conflict("That page was out of date, so nothing was done. Check it and try again.") from None
    changes = [
        _describe(label, shown.get(label), facts.get(label))
        for label in ({**shown, **facts} if only is None else only)
        if shown.get(label) != facts.get(label)
    ]
    if changes:
        more = len(changes) - _LISTED_AT_MOST
        listed = " ".join(changes[:_LISTED_AT_MOST]) + (f" And {more} more." if more > 0 else "")
        raise Conflict(
            f"Nothing was done, because this changed while the page was open. {listed} Check it, then try again.",
            code="changed_since_shown",
        )


def _describe(label: str, was: str | None, now: str | None) -> str:
    if was is None:
        return f"{label} is new: {now}."
    return f"{label} is gone." if now is None else f"{label}: was {was or 'empty'}, now {now or 'empty'}."
