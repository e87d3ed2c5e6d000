"""The Common Expression Language, as far as conditions use it."""
