"""Runs the scripts of pages that need them, in a browser whose only way out is the fetcher."""
