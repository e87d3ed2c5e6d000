"""The process's own plumbing: database threads, background work and wake-ups."""
