"""Calendar. Google ends an all-day event on the day after it; these tools take and give its last day."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from connectors.upstream.google.addresses import mailboxes, require_allowed
from connectors.upstream.google.curated.results import compact, first_page, more, page_of
from connectors.upstream.google.curated.times import DAY, day, is_date, moment, zone_named
from connectors.upstream.google.errors import GoogleInvalid
from connectors.upstream.google.outbound import calendar_owner, cannot_judge
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.session import GoogleSession, segment
from connectors.upstream.google.tool import FLAG, OFFSET, TEXT, TEXTS, ToolShelf, page_size, record, text
from connectors.upstream.source import Json

API = "https://www.googleapis.com/calendar/v3"

shelf = ToolShelf("calendar", scopes("calendar.readonly", "calendar"), scopes("calendar.events", "calendar"))

_CALENDAR = {"calendarId": text("primary by default")}
_ZONE = {"timeZone": text("IANA name; the calendar's by default")}
_SPAN = {"start": text("ISO time, or a date for whole days"), "end": text("ISO time, or the last day"), **_ZONE}
_EVENT = {
    **_CALENDAR,
    "summary": TEXT,
    **_SPAN,
    "description": TEXT,
    "location": TEXT,
    "recurrence": {**TEXTS, "description": "Such as RRULE:FREQ=WEEKLY;COUNT=4"},
    "notify": FLAG,
}


@shelf.tool("read", record({"pageToken": TEXT}))
async def list_calendars(google: GoogleSession, arguments: Json) -> Json:
    """The account's Google calendars."""
    fields = "nextPageToken,items(id,summary,timeZone,accessRole,primary)"
    page = await first_page(google, f"{API}/users/me/calendarList", "items", arguments, fields=fields)
    return {"calendars": page["items"], **more(page)}


@shelf.tool("read", record({**_CALENDAR, **_SPAN, "query": TEXT, "pageSize": page_size(250), "pageToken": TEXT}))
async def list_events(google: GoogleSession, arguments: Json) -> Json:
    """Calendar events in order, from today by default, with each occurrence of a series."""
    zone = await _zone(google, arguments)
    query = {**_window(arguments, zone), "q": arguments.get("query"), "maxResults": int(arguments.get("pageSize", 25))}
    page = await first_page(
        google, _events(arguments), "items", arguments, singleEvents=True, orderBy="startTime", **query
    )
    return {"timeZone": zone.key, "events": [_shown(event) for event in page["items"]], **more(page)}


@shelf.tool("read", record({"eventId": TEXT, **_CALENDAR, **_ZONE, "offset": OFFSET}, "eventId"))
async def get_event(google: GoogleSession, arguments: Json) -> Json:
    """A calendar event with its description and its guests' answers."""
    zone = zone_named(arguments["timeZone"]).key if arguments.get("timeZone") else None
    event = await google.get(_event(arguments), timeZone=zone)
    guests = [compact(email=it.get("email"), answer=it.get("responseStatus")) for it in event.get("attendees", [])]
    return _shown(event) | compact(attendees=guests, **await page_of(google, event.get("description", ""), arguments))


@shelf.tool("read", record({"calendars": {**TEXTS, "description": "Ids or addresses"}, **_SPAN}, "start", "end"))
async def find_busy_times(google: GoogleSession, arguments: Json) -> Json:
    """When people or calendars are busy. One marked unknown may not be free."""
    names = [name.strip() for name in arguments.get("calendars") or ["primary"]]
    body = {**_window(arguments, await _zone(google, arguments)), "items": [{"id": name} for name in names]}
    found = (await google.json("POST", f"{API}/freeBusy", body=body, read=True)).get("calendars", {})
    calendars = {
        name: {"unknown": it["errors"][0].get("reason")} if it.get("errors") else {"busy": it.get("busy", [])}
        for name, it in found.items()
    }
    return {"timeZone": body["timeZone"], "calendars": calendars}


def _invited(arguments: Json) -> list[str]:
    return [it.address for it in mailboxes(arguments.get("attendees") or arguments.get("addAttendees", []))]


def _told(arguments: Json) -> list[str]:
    return calendar_owner(_calendar_id(arguments)) + _invited(arguments)


@shelf.tool("write", record({**_EVENT, "attendees": TEXTS}, "summary", "start", "end"), recipients=_told)
async def create_event(google: GoogleSession, arguments: Json) -> Json:
    """Create a calendar event or series. Guests get an invitation unless notify is false."""
    guests = compact(attendees=[{"email": address} for address in _invited(arguments)])
    body = _texts(arguments) | guests | {end: compact(**it) for end, it in (await _times(google, arguments)).items()}
    return _shown(await google.json("POST", _events(arguments), _updates(arguments), body))


@shelf.tool(
    "write",
    record({"eventId": TEXT, **_EVENT, "addAttendees": TEXTS, "removeAttendees": TEXTS}, "eventId"),
    recipients=_told,
)
async def update_event(google: GoogleSession, arguments: Json) -> Json:
    """Change the given fields of one occurrence, or with a seriesId of the whole series."""
    event, body = await google.get(_event(arguments)), _texts(arguments)
    if "start" in arguments or "end" in arguments:
        own_zone = compact(timeZone=event.get("start", {}).get("timeZone"))
        body |= await _times(google, own_zone | arguments)
    # A patch replaces the whole list, so those who stay are sent back as they are, with their answers.
    leaving = {it.address.lower() for it in mailboxes(arguments.get("removeAttendees", []))}
    guests = {it.get("email", "").lower(): it for it in event.get("attendees", [])}
    guests = {address.lower(): {"email": address} for address in _invited(arguments)} | guests
    staying = {address: guest for address, guest in guests.items() if address not in leaving}
    if (allowlist := google.workspace.allowlist) is not None:
        if event.get("attendeesOmitted"):
            raise cannot_judge("a change to this event")
        told = guests if body else staying  # The notice to a guest who leaves could show the other changes.
        require_allowed(
            allowlist, [it for it, guest in told.items() if not (guest.get("self") or guest.get("resource"))]
        )
    if leaving or _invited(arguments):
        body["attendees"] = list(staying.values())
    unchanged = [(b"If-Match", event["etag"].encode())] if event.get("etag") else []
    return _shown(await google.json("PATCH", _event(arguments), _updates(arguments), body, headers=unchanged))


@shelf.tool("destructive", record({"eventId": TEXT, **_CALENDAR, "notify": FLAG}, "eventId"))
async def delete_event(google: GoogleSession, arguments: Json) -> Json:
    """Delete one occurrence, or with a seriesId the whole series."""
    await google.send("DELETE", _event(arguments), _updates(arguments))
    return {"deleted": arguments["eventId"]}


def _calendar_id(arguments: Json) -> str:
    return arguments.get("calendarId", "").strip() or "primary"


def _events(arguments: Json) -> str:
    return f"{API}/calendars/{segment(_calendar_id(arguments))}/events"


def _event(arguments: Json) -> str:
    return f"{_events(arguments)}/{segment(arguments['eventId'].strip())}"


def _updates(arguments: Json) -> Json:
    return {"sendUpdates": "all" if arguments.get("notify", True) else "none"}


def _texts(arguments: Json) -> Json:
    return {name: arguments[name] for name in ("summary", "description", "location", "recurrence") if name in arguments}


async def _zone(google: GoogleSession, arguments: Json) -> ZoneInfo:
    # The list of events is the one place where every calendar scope may read the zone.
    name = (
        arguments.get("timeZone") or (await google.get(_events(arguments), maxResults=1, fields="timeZone"))["timeZone"]
    )
    return zone_named(name)


def _window(arguments: Json, zone: ZoneInfo) -> Json:
    start = moment(arguments.get("start") or datetime.now(UTC).astimezone(zone).date().isoformat(), zone)
    window = {"timeMin": start.isoformat(), "timeZone": zone.key}
    if given := arguments.get("end"):
        end = moment(given, zone) + DAY if is_date(given) else moment(given, zone)
        if end <= start:
            raise GoogleInvalid("The end must come after the start.")
        window["timeMax"] = end.isoformat()
    return window


async def _times(google: GoogleSession, arguments: Json) -> dict[str, Json]:
    """The form that is not used is null, which lets a patch turn one form into the other."""
    start, end = arguments.get("start", ""), arguments.get("end", "")
    if not (start and end) or is_date(start) != is_date(end):
        raise GoogleInvalid("Give both start and end: two dates for whole days, or two times.")
    if is_date(start):
        if day(end) < day(start):
            raise GoogleInvalid("The last day cannot come before the first.")
        days = {"start": day(start), "end": day(end) + DAY}
        return {name: {"date": it.isoformat(), "dateTime": None, "timeZone": None} for name, it in days.items()}
    zone = await _zone(google, arguments)
    times = {"start": moment(start, zone), "end": moment(end, zone)}
    if times["end"] < times["start"]:
        raise GoogleInvalid("The end cannot come before the start.")
    return {name: {"date": None, "dateTime": it.isoformat(), "timeZone": zone.key} for name, it in times.items()}


def _shown(event: Json) -> Json:
    start, end = event.get("start", {}), event.get("end", {})
    return compact(
        id=event.get("id"),
        summary=event.get("summary"),
        start=start.get("dateTime") or start.get("date"),
        end=(day(end["date"]) - DAY).isoformat() if end.get("date") else end.get("dateTime"),
        allDay=bool(start.get("date")),
        timeZone=start.get("timeZone"),
        seriesId=event.get("recurringEventId"),
        recurrence=event.get("recurrence"),
        status=event.get("status") if event.get("status") != "confirmed" else None,
        location=event.get("location"),
        organizer=event.get("organizer", {}).get("email"),
        guests=len(event.get("attendees", [])) or None,
        meet=event.get("hangoutLink"),
        link=event.get("htmlLink"),
    )
