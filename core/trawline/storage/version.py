"""The version of everything that Trawline stores."""

from trawline.errors import WrongState

FORMAT_VERSION = 2


def check_format(found: int, store: str) -> None:
    if found > FORMAT_VERSION:
        raise WrongState(
            f"{store} holds data in format {found}, but this Trawline knows only format "
            f"{FORMAT_VERSION}; upgrade Trawline to open it"
        )
