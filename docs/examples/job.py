"""An unattended job over REST: it leaves a note on each overdue lead. See ../building/examples.md."""

import os
from datetime import UTC, datetime

import httpx

patchbay = httpx.Client(
    base_url=os.environ.get("PATCHBAY_URL", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {os.environ['PATCHBAY_TOKEN'].strip()}"},
    timeout=90,
)


def post(path, body, headers=None):
    reply = patchbay.post(path, json=body, headers=headers).json()
    if "error" in reply:
        raise SystemExit(f"{reply['code']}: {reply['message']} {reply.get('fix_url') or ''}")
    return reply


calls = f"/api/runs/{post('/api/runs', {'agent': 'sales-assistant'})['id']}/calls"
found = post(calls, {"tool": "conn.acme-crm.search_leads", "arguments": {"query": "overdue"}})

for lead in found["result"]["structuredContent"]["leads"]:
    write = {"tool": "conn.acme-crm.update_lead", "arguments": {"id": lead["id"], "note": "Please call back"}}
    # With this key, starting the job again on the same day sends nothing twice.
    call = post(calls, write, {"Idempotency-Key": f"overdue-{datetime.now(UTC):%F}-{lead['id']}"})
    # One that waits needs no more from the job: Patchbay sends it when it is approved.
    print(f"{lead['company']}: {call['approval']['url'] if call['status'] == 'waiting_approval' else call['status']}")
