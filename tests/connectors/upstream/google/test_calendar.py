import pytest

from connectors.demo.fakes.google.samples import BEN


@pytest.fixture(autouse=True)
def _empty_calendar(alice):
    alice.events.clear()


def starts(desk, **arguments):
    return [event["start"] for event in desk.call("list_events", **arguments)["events"]]


def test_an_all_day_event_ends_on_its_last_day(desk, alice):
    made = desk.call("create_event", summary="Fair", start="2027-02-28", end="2027-02-28")
    assert alice.events[made["id"]]["end"] == {"date": "2027-03-01"}
    assert (made["start"], made["end"], made["allDay"]) == ("2027-02-28", "2027-02-28", True)
    assert starts(desk, start="2027-02-28", end="2027-02-28") == ["2027-02-28"]
    assert starts(desk, start="2027-03-01", end="2027-03-01") == []
    timed = desk.call("update_event", eventId=made["id"], start="2027-07-01 09:00", end="2027-07-01 10:00")
    assert (timed["start"], "allDay" in timed) == ("2027-07-01T09:00:00+01:00", False)
    assert desk.call("update_event", eventId=made["id"], start="2027-07-01", end="2027-07-02")["end"] == "2027-07-02"


def test_a_series_keeps_its_own_wall_clock_while_zones_change_theirs_on_different_days(desk):
    span = {"start": "2027-03-08T09:00", "end": "2027-03-08T09:30", "timeZone": "America/New_York"}
    series = desk.call("create_event", summary="Sync", recurrence=["RRULE:FREQ=WEEKLY;COUNT=4"], **span)
    in_london = ["2027-03-08T14:00:00+00:00", "2027-03-15T13:00:00+00:00", "2027-03-22T13:00:00+00:00"]
    assert starts(desk, start="2027-03-01") == [*in_london, "2027-03-29T14:00:00+01:00"]
    assert starts(desk, start="2027-03-09", end="2027-03-09", timeZone="Pacific/Auckland") == [
        "2027-03-09T03:00:00+13:00"
    ]

    page = desk.call("list_events", start="2027-03-01", pageSize=1)
    [second] = desk.call("list_events", start="2027-03-01", pageSize=1, pageToken=page["nextPageToken"])["events"]
    assert second["seriesId"] == series["id"]
    desk.call("delete_event", eventId=second["id"], notify=False)
    assert starts(desk, start="2027-03-01", end="2027-03-22") == in_london[::2]
    assert desk.error("delete_event", eventId=second["id"])["type"] == "not_found"
    assert [request.get("sendUpdates") for request in desk.writes] == ["all", "none", "all"]


def test_changing_guests_keeps_the_others_and_their_answers(desk, alice):
    span = {"start": "2027-03-08T09:00Z", "end": "2027-03-08T10:00Z"}
    id = desk.call("create_event", summary="Sync", attendees=[BEN, "max@acme.example"], **span)["id"]
    alice.events[id]["attendees"][0]["responseStatus"] = "accepted"
    desk.call("update_event", eventId=id, addAttendees=["sam@acme.example", BEN], removeAttendees=["MAX@acme.example"])
    guests = desk.call("get_event", eventId=id)["attendees"]
    assert guests == [{"email": "sam@acme.example"}, {"email": BEN, "answer": "accepted"}]
    assert desk.writes[-1].headers["if-match"] == '"1"'


def test_a_calendar_that_cannot_be_read_is_not_free(desk):
    desk.call("create_event", summary="Sync", start="2027-03-08T09:00", end="2027-03-08T10:00")
    desk.fake.limit_rate(url="freeBusy")
    busy = desk.call("find_busy_times", calendars=["primary", BEN], start="2027-03-08", end="2027-03-08")["calendars"]
    assert busy["primary"] == {"busy": [{"start": "2027-03-08T09:00:00+00:00", "end": "2027-03-08T10:00:00+00:00"}]}
    assert busy[BEN] == {"unknown": "notFound"}


@pytest.mark.parametrize(
    "span",
    [
        {"start": "2027-03-08", "end": "2027-03-08T10:00"},
        {"start": "2027-03-08", "end": "2027-03-07"},
        {"start": "9999-12-31", "end": "9999-12-31"},
        {"start": "tomorrow", "end": "later"},
        {"start": "2027-03-08T09:00", "end": "2027-03-08T10:00", "timeZone": "Europe"},
    ],
)
def test_times_that_make_no_sense_are_refused(desk, span):
    assert desk.error("create_event", summary="a", **span)["type"] == "invalid"
    assert not desk.writes
