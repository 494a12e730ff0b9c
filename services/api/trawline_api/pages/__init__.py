"""Reading a collection's pages."""
