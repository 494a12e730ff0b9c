"""Collections as their owners see them: size, freshness and settings."""
