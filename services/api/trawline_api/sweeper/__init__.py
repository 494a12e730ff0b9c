"""Sees jobs and tasks through. Every step can be repeated, so a crash only delays it."""
