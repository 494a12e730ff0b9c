"""What the API and both search engines agree on: terms and queries."""
