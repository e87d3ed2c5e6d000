"""Takes named fields, known kinds of value and an admin's patterns out of what a connector returns."""
