"""Searching, exporting and trimming the audit log, for the API, the pages, the command and the sweeps alike."""
