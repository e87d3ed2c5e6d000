"""The fake's Calendar. Of recurrence it knows daily and weekly rules, which keep to their own zone's wall clock."""

import re
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from connectors.demo.fakes.google.exchange import (
    FakeAccount,
    FakeAnswer,
    FakeRequest,
    FakeService,
    Json,
    RefusalError,
    not_found,
    paged,
)

_ENDS = ("start", "end")

service = FakeService("calendar", "www.googleapis.com/calendar/v3/", "calendar.readonly", "calendar.events")


def add_event(account: FakeAccount, given: Json) -> Json:
    id = given.get("id") or secrets.token_hex(8)
    link = f"https://www.google.com/calendar/event?eid={id}"
    event = {"id": id, "etag": '"1"', "status": "confirmed", "htmlLink": link, "organizer": {"email": account.email}}
    account.events[id] = _checked(account, event | given)
    return account.events[id]


def _checked(account: FakeAccount, event: Json) -> Json:
    if any(("date" in event[end]) == ("dateTime" in event[end]) for end in _ENDS):
        raise RefusalError(400, "invalid", "Invalid start time.")
    if event.get("recurrence") and not {"date", "timeZone"} & set(event["start"]):
        raise RefusalError(400, "required", "Missing time zone definition for start time.")
    start, end = (_instant(event[end], account) for end in _ENDS)
    if end < start or (end == start and "date" in event["start"]):
        raise RefusalError(400, "timeRangeEmpty", "The specified time range is empty.")
    return event


def _instant(when: Json, account: FakeAccount) -> datetime:
    zone = ZoneInfo(when.get("timeZone", account.zone))
    moment = datetime.fromisoformat(when.get("dateTime") or when["date"])
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _occurrences(account: FakeAccount) -> Iterator[Json]:
    for event in account.events.values():
        if not event.get("recurrence"):
            yield event
            continue
        rule = dict(re.findall(r"(\w+)=(\w+)", event["recurrence"][0]))
        step = timedelta(days=1 if rule.get("FREQ") == "DAILY" else 7)
        for number in range(min(int(rule.get("COUNT", 60)), 400)):
            moments = {end: _instant(event[end], account) + number * step for end in _ENDS}
            id = f"{event['id']}_{moments['start'].astimezone(UTC):%Y%m%dT%H%M%SZ}"
            times = {
                end: {"date": it.date().isoformat()}
                if "date" in event[end]
                else {**event[end], "dateTime": it.isoformat()}
                for end, it in moments.items()
            }
            if id not in account.events:
                own = {name: value for name, value in event.items() if name != "recurrence"}
                yield {**own, **times, "id": id, "recurringEventId": event["id"]}


def _between(account: FakeAccount, first: str, last: str, *, single: bool = True) -> list[Json]:
    bounds = [datetime.fromisoformat(it) for it in (first or "1970-01-01T00:00Z", last or "2999-01-01T00:00Z")]
    events = [
        event
        for event in (_occurrences(account) if single else account.events.values())
        if event["status"] != "cancelled"
        and _instant(event["end"], account) > bounds[0]
        and _instant(event["start"], account) < bounds[1]
    ]
    return sorted(events, key=lambda event: _instant(event["start"], account))


def _in_zone(event: Json, account: FakeAccount, zone: str) -> Json:
    shown = {end: _instant(event[end], account).astimezone(ZoneInfo(zone or account.zone)) for end in _ENDS}
    return event | {
        end: {**event[end], "dateTime": it.isoformat()} for end, it in shown.items() if "dateTime" in event[end]
    }


def _own(account: FakeAccount, calendar: str) -> None:
    if calendar not in ("primary", account.email):
        raise not_found("Not Found")


def _event(account: FakeAccount, calendar: str, id: str) -> Json:
    _own(account, calendar)
    if not (event := account.events.get(id) or next((it for it in _occurrences(account) if it["id"] == id), None)):
        raise not_found("Not Found")
    return event


@service.route("GET", "users/me/calendarList")
def calendars(account: FakeAccount, request: FakeRequest) -> Json:
    own = {"id": account.email, "summary": account.email, "timeZone": account.zone}
    return {"items": [{**own, "accessRole": "owner", "primary": True}]}


@service.route("GET", "calendars/*/events")
def search(account: FakeAccount, request: FakeRequest, calendar: str) -> Json:
    _own(account, calendar)
    single = request.get("singleEvents") == "true"
    if request.get("orderBy") == "startTime" and not single:
        raise RefusalError(400, "badRequest", "The requested ordering is not available for the particular query.")
    events = [
        _in_zone(event, account, request.get("timeZone"))
        for event in _between(account, request.get("timeMin"), request.get("timeMax"), single=single)
        if request.get("q").lower() in f"{event.get('summary')} {event.get('description')}".lower()
    ]
    return {"timeZone": account.zone, **paged(request, events, "items", "maxResults")}


@service.route("GET", "calendars/*/events/*")
def get(account: FakeAccount, request: FakeRequest, calendar: str, id: str) -> Json:
    return _in_zone(_event(account, calendar, id), account, request.get("timeZone"))


@service.route("POST", "calendars/*/events")
def insert(account: FakeAccount, request: FakeRequest, calendar: str) -> Json:
    _own(account, calendar)
    return _in_zone(add_event(account, request.json), account, "")


@service.route("PATCH", "calendars/*/events/*")
def patch(account: FakeAccount, request: FakeRequest, calendar: str, id: str) -> Json:
    event, given = _event(account, calendar, id), request.json
    if request.headers.get("if-match", event["etag"]) != event["etag"]:
        raise RefusalError(412, "conditionNotMet", "Precondition Failed")
    times = {end: {name: it for name, it in (event[end] | given.get(end, {})).items() if it} for end in _ENDS}
    account.events[id] = _checked(account, event | given | times | {"etag": f'"{secrets.token_hex(4)}"'})
    return _in_zone(account.events[id], account, "")


@service.route("DELETE", "calendars/*/events/*")
def delete(account: FakeAccount, request: FakeRequest, calendar: str, id: str) -> FakeAnswer:
    event = _event(account, calendar, id)
    if event["status"] == "cancelled":
        raise RefusalError(410, "deleted", "Resource has been deleted")
    account.events[id] = {**event, "status": "cancelled"}
    return FakeAnswer(204)


@service.route("POST", "freeBusy")
def busy(account: FakeAccount, request: FakeRequest) -> Json:
    given = request.json
    events = [
        _in_zone(it, account, given.get("timeZone", "UTC"))
        for it in _between(account, given["timeMin"], given["timeMax"])
    ]
    own = {"busy": [{end: it[end]["dateTime"] for end in _ENDS} for it in events if "dateTime" in it["start"]]}
    other = {"busy": [], "errors": [{"domain": "global", "reason": "notFound"}]}
    return {"calendars": {it["id"]: own if it["id"] in ("primary", account.email) else other for it in given["items"]}}
