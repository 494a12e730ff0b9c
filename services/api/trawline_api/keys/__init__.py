"""Search keys: bearer tokens for public pages, which can only search some collections."""
