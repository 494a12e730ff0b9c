"""Collections that refresh by themselves."""
