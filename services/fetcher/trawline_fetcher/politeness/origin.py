"""What a job knows about one scheme, host and port."""

import asyncio
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from trawline_fetcher.http.answers import Failure
from trawline_fetcher.politeness.health import Health
from trawline_fetcher.politeness.robots import Robots

if TYPE_CHECKING:
    from trawline_fetcher.render.gaps import Gaps


@dataclass(slots=True)
class Origin:
    health: Health
    robots: Robots | Failure = field(default_factory=Robots)
    robots_expire: float = -math.inf
    reading_robots: asyncio.Lock = field(default_factory=asyncio.Lock)
    # When it first answered a request for a page with 503.
    unavailable_since: float | None = None
    gaps: "Gaps | None" = None
