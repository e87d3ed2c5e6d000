"""Lists a connector's tools on Test and on Refresh tools. Automatic listings share its steps."""

from dataclasses import dataclass, field, replace

from django.template.defaultfilters import pluralize
from django.utils import timezone

from audit.types import EventType
from connectors.registry.access import managed_connector, refuse, standing
from connectors.registry.actions import keys
from connectors.registry.health.actions import follow_health
from connectors.registry.health.rules import Sign, sign_of
from connectors.registry.listing.changes import CheckedListing, apply_listing
from connectors.registry.listing.probe import CHANGED_MEANWHILE, Probe
from connectors.registry.models import Connector, KeyMode, State
from connectors.registry.oauth.discovery import NotSignedIn
from connectors.registry.oauth.grants import LISTING, sign_in_as_client_if_needed
from connectors.registry.permissions import SIGN_IN_SETTINGS, why_not_set
from connectors.registry.tools.definitions import LeftOut
from connectors.registry.tools.drift import Change, Comparison
from connectors.registry.validators import clean_key
from connectors.registry.waits import current_wait, note_wait, seconds_until
from connectors.upstream.errors import AccessDenied, AskedToWait, UpstreamError, asks_for_a_wait
from connectors.upstream.reasons import ILL_HEALTH
from people.changes import changing, record
from people.errors import Conflict
from people.principal import Principal
from people.scope import tenant_scope
from vault.cipher import CannotUnseal
from vault.keys import SealedKey, open_key
from vault.models import Key
from vault.sealing import load_keyring
from vault.secret import Secret

UNOPENED_KEY = "The stored key cannot be opened. Enter it again."


@dataclass(frozen=True, slots=True)
class ListingOutcome:
    ok: bool
    message: str
    suggested_header: str = ""
    needs_key: bool = False
    """The server is there, and answered 401 or 403."""
    offers_oauth: bool = False
    key_untested: bool = False
    """The server asked for a key that was not sent, or would have taken any."""
    left_out: list[LeftOut] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def run_test(connector: Connector, *, by: Principal, key: Secret | None = None) -> ListingOutcome:
    """Tests with `key`, which is saved if it passes, or else with the stored one."""
    return _list_by_hand(connector, by, key, believe_empty=False)


def refresh_tools(connector: Connector, *, by: Principal, key: Secret | None = None) -> ListingOutcome:
    """As `run_test`, but an empty list is believed even while tools are in use."""
    return _list_by_hand(connector, by, key, believe_empty=True)


def try_planned(planned: Connector, *, by: Principal, key: Secret | None = None) -> ListingOutcome:
    """Tests a connector whose settings are not saved yet. It keeps neither the key nor the tools."""
    with tenant_scope(by.organisation.pk):
        stored = None if key else stored_key(planned, by)
        probe = Probe.of(planned, by, _typed_key(planned, key, by) if key else opened(stored, planned))
        answer = _ask(probe, planned, stored)
    if not isinstance(answer, UpstreamError):
        return ListingOutcome(ok=True, message="Connected.")
    with changing(by):
        outcome = failed(planned, answer, None, by)
        _note_test(managed_connector(by, pk=planned.pk), outcome, had_key=probe.has_key, tentative=True, by=by)
        return outcome


def _list_by_hand(connector: Connector, by: Principal, pasted: Secret | None, *, believe_empty: bool) -> ListingOutcome:
    try:
        sign_in_as_client_if_needed(connector, by=by)
    except (NotSignedIn, Conflict) as problem:
        with changing(by):
            outcome = ListingOutcome(ok=False, message=problem.message, needs_key=True)
            _note_test(managed_connector(by, pk=connector.pk), outcome, had_key=False, by=by)
            return outcome
    with tenant_scope(by.organisation.pk):
        connector = managed_connector(by, pk=connector.pk)
        typed = _typed_key(connector, pasted, by) if pasted else None
        stored = None if typed else stored_key(connector, by)
        probe = Probe.of(connector, by, typed or opened(stored, connector))
        probe = probe.signed_in_with(connector, stored.pk if stored else None)
        answer = _ask(probe, connector, stored)
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        if not probe.still_fits(connector) or (stored and stored != stored_key(connector, by)):
            return ListingOutcome(ok=False, message=CHANGED_MEANWHILE)
        if isinstance(answer, AskedToWait):
            return ListingOutcome(ok=False, message=answer.message)  # Nothing was tested.
        if isinstance(answer, UpstreamError):
            outcome = failed(connector, answer, stored, by)
            outcome = replace(outcome, key_untested=outcome.needs_key and not probe.has_key)
        else:
            _keep_key(connector, typed, None if answer.key_untested else stored, by)
            comparison = apply_listing(connector, answer, probe.began_at, believe_empty=believe_empty, by=by)
            outcome = passed(answer, comparison)
        if outcome.ok or not typed:
            follow_answer(connector, probe, answer)
        _note_test(connector, outcome, had_key=probe.has_key, tentative=bool(typed), by=by)
        return outcome


def _typed_key(connector: Connector, pasted: Secret, by: Principal) -> Secret:
    if connector.key_mode != KeyMode.EACH_PERSON:
        refuse(why_not_set(standing(by, connector), "company_key"))
    elif by.signed_in:
        by.require_session("add a key", recent=True)
    return clean_key(pasted, connector.connection, field="key")


def stored_key(connector: Connector, by: Principal) -> Key | None:
    if connector.is_google:
        return None  # Its listing never shows an account to Google, so it can say nothing about one.
    held = keys.keys_of(connector).exclude(sealed=b"")
    if connector.key_mode != KeyMode.EACH_PERSON:
        return held.filter(person=None).first()
    return held.filter(person=by.person).first() if by.person else None


def opened(stored: Key | None, connector: Connector) -> Secret | None:
    try:
        return open_key(SealedKey.of(stored), connector.slot, load_keyring()) if stored else None
    except CannotUnseal:
        return None


def _ask(probe: Probe, connector: Connector, stored: Key | None) -> CheckedListing | UpstreamError:
    if not (probe.has_key or connector.lists_without_a_key):
        if stored:
            return UpstreamError(UNOPENED_KEY)
        # Only a draft is tried without its key: a server may list other tools to a stranger.
        if connector.state != State.DRAFT:
            whose = "the company's" if connector.uses_company_key else "your own"
            fix = "Connect an account" if connector.uses_oauth else "Enter it"
            return UpstreamError(f"The test needs a key, and {whose} is not there. {fix} and test again.")
    if (stored or not probe.has_key) and (wait := current_wait(connector.slot, stored.pk if stored else None)):
        return AskedToWait(seconds_until(wait.until))
    try:
        return CheckedListing.of(probe.run(), connector)
    except UpstreamError as error:
        return error


def _keep_key(connector: Connector, typed: Secret | None, stored: Key | None, by: Principal) -> None:
    if typed and connector.key_mode != KeyMode.EACH_PERSON:
        refuse(why_not_set(standing(by, connector), "company_key"))
        keys.store_company_key(connector, typed, by=by)
    elif typed and by.signed_in and by.person:
        keys.store_own_key(connector, by.person, typed, by=by)
    elif stored and not stored.works and (stored.person or by.is_admin or connector.state == State.DRAFT):
        Key.objects.filter(pk=stored.pk).update(works=True)
        if stored.person:
            keys.stop_asking_for_key(connector, stored.person)
    keys.follow_company_key(connector, by=by)


def follow_answer(connector: Connector, probe: Probe, answer: CheckedListing | UpstreamError) -> None:
    """Notes what a listing shows of the server itself. It leaves the status to be saved."""
    if not isinstance(answer, UpstreamError):
        sign = Sign(probe.began_at) if answer.answered else None
    else:
        note_wait(connector.slot, probe.key_id, answer)
        sign = sign_of(answer, probe.began_at) if answer.reason in ILL_HEALTH else None
    if sign:
        follow_health(connector, sign)


def failed(connector: Connector, error: UpstreamError, stored: Key | None, by: Principal) -> ListingOutcome:
    if not isinstance(error, AccessDenied):
        wait = f"{asks_for_a_wait(error.retry_after)} " if error.retry_after and error.upstream_status else ""
        return ListingOutcome(ok=False, message=wait + error.message)
    if stored and error.status == 401:
        keys.key_was_refused(connector.pk, stored.pk, by=by)
    if stored and error.scopes and connector.uses_oauth:
        keys.note_missing_scopes(stored.pk, LISTING, error.scopes, by=by)
    return ListingOutcome(False, error.message, error.suggested_header, needs_key=True, offers_oauth=error.offers_oauth)


def passed(listing: CheckedListing, comparison: Comparison) -> ListingOutcome:
    found, left_out, changes = len(listing.definitions), len(listing.left_out), len(comparison.changes)
    message = f"Connected, and found {found} tool{pluralize(found)}."
    if left_out:
        message += f" {left_out} more {pluralize(left_out, 'was,were')} left out."
    if changes:
        message += (
            f" {changes} change{pluralize(changes)} since the last listing {pluralize(changes, 'is,are')} in History."
        )
    if comparison.ignored:
        message += " Tools are in use, so the empty list was not applied. Refresh tools applies it."
    if listing.note:
        message += f" {listing.note}"
    return ListingOutcome(
        True, message, key_untested=listing.key_untested, left_out=listing.left_out, changes=comparison.changes
    )


def _note_test(
    connector: Connector, outcome: ListingOutcome, *, had_key: bool, tentative: bool = False, by: Principal
) -> None:
    """A `tentative` test was of a key or of settings that are saved only if it passes."""
    result = "ok" if outcome.ok else "failed"
    record(EventType.CONNECTOR_TESTED, by, connector=connector.slug, outcome=result, message=outcome.message)
    status = connector.status
    if tentative and not outcome.ok and status.passed and keys.keys_of(connector).filter(works=True).exists():
        return
    status.tested_at, status.tested_endpoint = timezone.now(), connector.connection.fingerprint
    status.test_ok, status.test_message, status.suggested_header = outcome.ok, outcome.message, outcome.suggested_header
    status.reached, status.offers_oauth = outcome.ok or outcome.needs_key, outcome.offers_oauth
    status.key_untested = outcome.key_untested
    if outcome.ok:
        relied_on = {"address", "header", "key_format", "key_prefix"} if had_key else {"address"}
        status.entered = sorted({*status.entered, *relied_on})
        if not outcome.key_untested:
            status.proved = sorted(SIGN_IN_SETTINGS.intersection(status.entered))
    status.save()
