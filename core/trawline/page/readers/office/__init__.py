"""Office documents and EPUB, each read as an HTML tree."""
