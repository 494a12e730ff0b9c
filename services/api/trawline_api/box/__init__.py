"""The search box: its script and style, served as one file."""
