"""`doctor` and `dead-letters`."""

from argparse import Namespace

from trawline.rpc.json_format import iso_time, to_plain
from trawline.settings import Settings
from trawline.v1.api_pb2 import ListDeadLettersRequest, RetryDeadLettersRequest
from trawline.wording import plural
from trawline_cli.output import print_json, print_table, say
from trawline_cli.session import Session


def doctor(arguments: Namespace, settings: Settings) -> int:
    session = Session(settings)
    system = session.client.system()
    if arguments.json:
        print_json(system)
    else:
        where = settings.server or (
            settings.data_folder() if session.is_embedded else settings.namespace
        )
        say(f"Trawline, {system.deployment}: {where}")
        for check in system.checks:
            say(f"  {'ok  ' if check.ok else 'FAIL'}  {check.name:<9}{check.detail}")
        say(f"{plural(system.running_jobs, 'job')} running, {system.pending_urls:,} URLs pending")
        say(
            "Lag: "
            + (", ".join(f"{lag.topic} {lag.messages:,}" for lag in system.lags) or "unknown")
        )
        if system.dead_letters:
            say(f"{plural(system.dead_letters, 'dead letter')}: see `trawline dead-letters`")
        if system.workers:
            rows = [(w.id, w.handled, w.metrics_address) for w in system.workers]
            print_table(("worker", "handled", "metrics"), rows)
    return 0 if all(check.ok for check in system.checks) else 1


def dead_letters(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    calls = session.client.calls
    if arguments.retry is not None:
        with session.working_offline():
            response = calls.RetryDeadLetters(RetryDeadLettersRequest(ids=arguments.retry))
        if arguments.json:
            print_json(response)
        else:
            say(f"Put back {plural(response.retried, 'message')}, for the pipeline to try again.")
        return
    letters = calls.ListDeadLetters(ListDeadLettersRequest()).letters
    if arguments.json:
        print_json([to_plain(letter) for letter in letters])
    elif letters:
        rows = [(x.id, iso_time(x.fail_time), x.topic, x.url, x.error) for x in letters]
        print_table(("id", "time", "topic", "url", "error"), rows)
    else:
        say("There are no dead letters.")
