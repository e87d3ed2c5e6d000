"""What an operator watches: request ids, metrics and traces. docs/operating/monitoring.md describes each."""
