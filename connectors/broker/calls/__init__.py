"""A call from start to end: `pipeline` takes it in, `intent` records the gate's answer, `dispatch` sends it."""
