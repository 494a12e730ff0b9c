"""Keeps requests within each host's limits and robots.txt."""
