"""Decides which of a refresh's replacements and removals to apply, and applies them."""
