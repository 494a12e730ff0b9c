"""A place to sort more rows than memory should hold."""

import sqlite3
from contextlib import closing


def scratch_database() -> closing[sqlite3.Connection]:
    """A database with no name spills to a temporary file, which goes even after `kill -9`."""
    return closing(sqlite3.connect("", check_same_thread=False))
