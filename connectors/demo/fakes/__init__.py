"""Made-up systems, for the demo and the tests."""
