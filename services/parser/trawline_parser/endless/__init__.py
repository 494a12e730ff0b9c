"""Endless URL spaces, known by their pages having nothing new."""
