"""Sends alerts, the audit log and waiting approvals to the systems that an organisation names."""
