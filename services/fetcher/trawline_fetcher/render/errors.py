"""Why a page could not be rendered."""

from trawline.crawl.reasons import Reason


class RenderError(Exception):
    def __init__(self, detail: str, reason: Reason = Reason.RENDER_FAILED) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


class NoBrowser(RenderError):
    """None is installed, or it does not start."""


class TabLost(RenderError):
    """The tab or its browser has gone, which need not be this page's doing."""


class CommandRefused(RenderError):
    """The browser answered a command with an error."""
