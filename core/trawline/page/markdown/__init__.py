"""A page's own content as Markdown."""
