from people.admin import accounts, audit_log, members

__all__ = ["accounts", "audit_log", "members"]
