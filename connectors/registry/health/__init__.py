"""Whether a connector works: judged from its calls and listings, and checked while there is doubt."""
