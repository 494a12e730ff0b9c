"""The Model Context Protocol server, through which agents search and read."""
