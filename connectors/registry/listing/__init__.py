"""Asking a server for its tools, and following what it lists."""
