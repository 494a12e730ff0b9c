"""Single HTTP requests, with a job's headers and cookies."""
