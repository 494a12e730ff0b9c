"""The ports on one machine: SQLite and tantivy in one data folder."""
