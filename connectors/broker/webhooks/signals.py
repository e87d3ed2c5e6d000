"""How webhooks tell the apps above them that there is work."""

from django.dispatch import Signal

delivery_stored = Signal()
"""`delivery`, once it is committed and waits to be collected. Never sent for a repeat.

To run the agent inside Patchbay, queue a task that calls `leases.collect(agent, by=Principal.of_system(…))`, which
opens the run and gives its token and the payload, and `leases.finish` afterwards.

It is only a hint: a crash can lose it, and a receiver's error is just logged. `leases.on_offer` is the truth.
"""
