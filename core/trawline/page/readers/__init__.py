"""One reader for each media type."""
