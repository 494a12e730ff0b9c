"""Decides which queued URL is requested next."""
