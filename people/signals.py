"""How this app tells the ones above it that something happened."""

from django.dispatch import Signal

person_offboarded = Signal()
"""`person`, `by`. Their access has already ended; receivers destroy what they owned, and may be run again."""

owners_leaving = Signal()
"""`users` or `organisations`, about to be deleted, so that their people and keys go first. `by`, where it is known."""

agent_past_wanted = Signal()
"""`agent`, about to be deleted. Each receiver returns a list of querysets: what has piled up under it."""

agent_leaving = Signal()
"""`agent`, about to be deleted, and `by`. Receivers remove what goes with it, each thing with its event."""

renamed = Signal()
"""`row` (a team, person or front end), its `old` and `new` name or address, and `by`. Once deleted, `new` is None.

Sent inside the change's transaction. A receiver raises `Conflict` to undo it.
"""

authority_changed = Signal()
"""`by`, and `person_id` or `agent_id` if only one is concerned: someone may have lost a say in approving calls.

Sent inside the change's transaction, after the change.
"""

reach_changed = Signal()
"""`by`, `understood` and one of `agent_id` or `connector_id`: more people, or fewer, may now reach a company key.

Sent inside the change's transaction, after the change. A receiver raises `Conflict` to undo it. Send `narrowing=True`
with a change that can only take reach away, which is never refused.
"""

key_choice_changed = Signal()
"""`by`: some calls now take another kind of key. Sent inside the change's transaction, after the change."""
