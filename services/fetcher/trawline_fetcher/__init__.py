"""Frontier to pages: scheduling, politeness, robots.txt and HTTP."""
