"""The API as callers see it: its calls, the gRPC client, and messages as JSON."""
