"""Where a fetcher tells the API that a host is holding a job up."""


def waiting_key(worker_id: str) -> str:
    """In the job's scratch table. The value is text for people, and empty while the job moves."""
    return f"waiting:{worker_id}"
