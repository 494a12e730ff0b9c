"""What can be read from a page, whatever asks for it."""
