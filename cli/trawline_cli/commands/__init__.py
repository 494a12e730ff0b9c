"""Each command takes its arguments and the settings, and may return an exit status."""
