"""What the parser does differently in a link check."""
