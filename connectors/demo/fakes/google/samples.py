"""Sample data. Every person, company and word is made up."""

from datetime import UTC, date, datetime, timedelta
from email import policy
from email.message import EmailMessage

from connectors.demo.fakes.google.calendar import add_event
from connectors.demo.fakes.google.drive import add_file
from connectors.demo.fakes.google.exchange import FakeAccount
from connectors.demo.fakes.google.gmail import add_mail

ALICE, ALICE_HOME, BEN = "alice@acme.example", "alice.home@mail.example", "ben@acme.example"


def sample_accounts() -> dict[str, FakeAccount]:
    today = datetime.now(UTC).date()
    return {account.email: account for account in (_alice(today), _alice_at_home(today), _ben(today))}


def _alice(today: date) -> FakeAccount:
    alice = FakeAccount(ALICE, "100000000000000000001", drives=[{"id": "sales-drive", "name": "Sales"}])
    plan = "# Q1 plan\nWin back Harbour Foods.\n- Call in January\n| Account | Target |\n| Harbour Foods | 40000 |\n"
    add_file(alice, "Alice's Q1 plan", "document", id="plan", _tabs={"Plan": plan, "Risks": "Prices may rise.\n"})
    pipeline = [["Company", "Value", "Note"], ["Harbour Foods", 40000, "Renewal"], ["Müller & Söhne", 12500]]
    add_file(alice, "Pipeline", "spreadsheet", id="pipeline", _cells={"Leads": pipeline, "Q1": [["Target", 90000]]})
    add_file(alice, "Contracts", "folder", id="contracts")
    add_file(alice, "Signed order.pdf", "application/pdf", id="order", parents=["contracts"], _bytes=b"%PDF-1.4\n\xff")
    prices = b"item,price\nWidget,12\n"
    add_file(alice, "Price list.csv", "text/csv", id="prices", driveId="sales-drive", owners=[], _bytes=prices)

    offer = _mail("Orders <orders@harbour.example>", ALICE, "Renewal offer", "Could you confirm the price by Friday?")
    offer.add_alternative("<p>Could you confirm the price by <b>Friday</b>?</p>", subtype="html")
    offer.add_attachment("item,count\nWidget,300\n", subtype="csv", filename="order.csv")
    add_mail(alice, offer.as_bytes(), id="renewal")
    greeting = _mail("Müller & Söhne <post@mueller.example>", ALICE, "Grüße", "Schöne Grüße aus Köln", "iso-8859-1")
    add_mail(alice, greeting.as_bytes(), id="greeting")

    monday = today - timedelta(days=today.weekday())
    _meeting(alice, "Sales stand-up", monday, 9, recurrence=["RRULE:FREQ=WEEKLY"], attendees=[{"email": BEN}])
    _whole_days(alice, "Trade fair", today + timedelta(days=3), 2)
    alice.tasks.append({"id": "1", "title": "Send the renewal offer"})
    return alice


def _alice_at_home(today: date) -> FakeAccount:
    home = FakeAccount(ALICE_HOME, "100000000000000000002")
    add_file(home, "Holiday plan", "document", id="holiday", _tabs={"Tab 1": "Train to Lisbon in May.\n"})
    add_file(home, "Household budget", "spreadsheet", id="budget", _cells={"Year": [["Rent", 1100], ["Food", 420]]})
    ticket = _mail("tickets@rail.example", ALICE_HOME, "Your tickets", "Two seats to Lisbon, coach 4.")
    add_mail(home, ticket.as_bytes(), id="tickets")
    _meeting(home, "Choir", today + timedelta(days=1), 19)
    return home


def _ben(today: date) -> FakeAccount:
    ben = FakeAccount(BEN, "100000000000000000003", zone="America/New_York")
    add_file(ben, "Ben's territory plan", "document", id="territory", _tabs={"Tab 1": "Open the north-east.\n"})
    add_file(ben, "Commission", "spreadsheet", id="commission", _cells={"Sheet1": [["Month", "Due"], ["May", 900]]})
    add_mail(ben, _mail("buyer@pine.example", BEN, "Demo next week", "Does Tuesday suit you?").as_bytes(), id="demo")
    _meeting(ben, "Demo for Pine Tools", today + timedelta(days=2), 14)
    return ben


def _mail(sender: str, to: str, subject: str, text: str, charset: str = "utf-8") -> EmailMessage:
    mail = EmailMessage(policy.SMTP)
    mail["From"], mail["To"], mail["Subject"] = sender, to, subject
    mail["Message-ID"] = f"<{subject.encode().hex()[:16]}@mail.example>"
    mail.set_content(text, charset=charset)
    return mail


def _meeting(account: FakeAccount, summary: str, day: date, hour: int, **fields: object) -> None:
    start, end = ({"dateTime": f"{day}T{hour:02}:{minute}:00", "timeZone": account.zone} for minute in ("00", "45"))
    add_event(account, {"summary": summary, "start": start, "end": end, **fields})


def _whole_days(account: FakeAccount, summary: str, first: date, days: int) -> None:
    start, end = ({"date": str(day)} for day in (first, first + timedelta(days=days)))
    add_event(account, {"summary": summary, "start": start, "end": end})
