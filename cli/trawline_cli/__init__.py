"""The `trawline` command, and the only place where the services are wired together."""
