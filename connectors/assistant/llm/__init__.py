"""Connecting models, and asking them for replies."""
