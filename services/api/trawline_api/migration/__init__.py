"""Brings data of format 1 to format 2, in place and with no request to any site."""
