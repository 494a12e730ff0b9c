"""A page's Markdown in pieces of a bounded size, for retrieval."""
