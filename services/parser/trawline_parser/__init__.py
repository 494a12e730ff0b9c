"""Pages to links and documents."""
