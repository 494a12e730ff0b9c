"""Trawline turns websites into a search index. `Client` is the way in from Python."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trawline.client import Client

__version__ = "0.2.0"
__all__ = ["Client"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line starts quickly.
    if name == "Client":
        from trawline.client import Client

        return Client
    raise AttributeError(name)
