"""The values of extraction rules: finding them on a page, and reading them as their types."""
