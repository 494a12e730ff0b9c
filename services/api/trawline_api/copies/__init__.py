"""Which pages are copies of one another, and which of them a reader wants."""
