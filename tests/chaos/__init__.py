"""Work under seeded faults, compared with the same work undisturbed. `make chaos` runs it."""
