"""Submitting, steering and explaining jobs."""
