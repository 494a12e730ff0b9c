"""Serves the calls over gRPC and HTTP."""
