"""Tells a page's own content from the site's frame."""
