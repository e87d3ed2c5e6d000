"""Pure work on a tool's result: finishing it, cutting it and picking from it. A side process can import all of it."""
