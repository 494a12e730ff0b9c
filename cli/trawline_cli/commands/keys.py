"""`keys create`, `keys list` and `keys revoke`."""

from argparse import Namespace

from trawline.rpc.json_format import iso_time, to_plain
from trawline.settings import Settings
from trawline.v1.api_pb2 import SearchKey
from trawline_cli.confirmation import with_confirmation
from trawline_cli.output import note, print_json, print_table, say
from trawline_cli.session import Session


def create(arguments: Namespace, settings: Settings) -> None:
    client = Session(settings).client
    created = with_confirmation(
        lambda confirmed: client.create_key(
            arguments.collection, arguments.origin, rate=arguments.rate, publish_signed_in=confirmed
        ),
        arguments.publish_signed_in,
    )
    details = created.details
    if arguments.json:
        print_json({"key": created.key} | to_plain(details))
        return
    say(created.key)
    note(
        f"It searches {', '.join(details.collections)} from {', '.join(details.origins)}, "
        "and is shown only now. Put this in your pages:\n\n"
        f'  <script src="ADDRESS/search.js" data-key="{created.key}" defer></script>\n\n'
        "ADDRESS is where you publish the search port, which is http://127.0.0.1:8051 by default."
    )


def list_keys(arguments: Namespace, settings: Settings) -> None:
    keys = Session(settings).client.list_keys()
    if arguments.json:
        print_json([to_plain(key) for key in keys])
    elif keys:
        print_table(("id", "created", "rate", "collections", "origins"), list(map(_row, keys)))
    else:
        note("There are no keys. Make one with `trawline keys create`.")


def _row(key: SearchKey) -> tuple[str, ...]:
    day = iso_time(key.create_time)[:10]
    return key.id, day, f"{key.rate:g}/s", ", ".join(key.collections), ", ".join(key.origins)


def revoke(arguments: Namespace, settings: Settings) -> None:
    Session(settings).client.revoke_key(arguments.key)
    note("The key is revoked.")
