"""What a login left in the browser's storage, carried to the job's other tabs."""

import json

from trawline_fetcher.render.tab import Tab

_READ = "[origin, {local: {...localStorage}, session: {...sessionStorage}}]"
# What the site has written since then stays, such as a token that it has renewed.
_RESTORE = """(saved => {
  const own = JSON.parse(saved)[origin];
  for (const [name, values] of Object.entries(own ?? {})) {
    const storage = window[name + "Storage"];
    for (const key in values) if (storage.getItem(key) === null) storage.setItem(key, values[key]);
  }
})"""


async def read_storage(tab: Tab) -> dict[str, object]:
    """That of the origin which the tab shows, under its name."""
    match await tab.evaluate(_READ):
        case [str(origin), {"local": dict(local), "session": dict(session)}] if local or session:
            return {origin: {"local": local, "session": session}}
    return {}


def restore_storage(tab: Tab, saved: bytes) -> None:
    if saved:
        tab.run_in_each_page(f"{_RESTORE}({json.dumps(saved.decode())})")
