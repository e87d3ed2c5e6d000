"""A made-up Google: consent, tokens and five services, for the demo and the tests."""
