"""Checks a call's arguments against a tool's schema, and against a standing approval's bounds. Start at `checker`."""
