"""Crawls under seeded faults, compared with undisturbed ones. `make chaos` runs it."""
