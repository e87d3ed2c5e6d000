"""Totals of calls, kept by a sweep so that the usage page never reads the audit log itself."""
