"""A connector's tools: their definitions, caps and drift."""
