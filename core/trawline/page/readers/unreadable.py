"""How a reader refuses a file."""

from trawline.crawl.reasons import Reason


class Unreadable(Exception):
    """The message is the detail of the page's row in the ledger."""

    def __init__(self, detail: str, reason: Reason = Reason.UNREADABLE) -> None:
        super().__init__(detail)
        self.reason = reason
