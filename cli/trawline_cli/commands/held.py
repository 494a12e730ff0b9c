"""`held`, `confirm` and `drop`: the changes that a refresh held back."""

from argparse import Namespace

from trawline.crawl.reasons import REASONS
from trawline.errors import InvalidInput, NotFound
from trawline.rpc.json_format import enum_name
from trawline.settings import Settings
from trawline.v1.api_pb2 import HeldChange
from trawline_cli.job_report import print_job
from trawline_cli.output import note, print_json, say
from trawline_cli.session import Session


def held(arguments: Namespace, settings: Settings) -> None:
    if arguments.job and arguments.collection:
        raise InvalidInput("give either a job or --collection NAME")
    session = Session(settings)
    if any(each.name == arguments.job for each in session.client.collections()):
        arguments.job, arguments.collection = "", arguments.job
    collection = "" if arguments.job else arguments.collection or _latest_collection(session)
    jobs: dict[str, None] = {}
    for change in session.client.held(arguments.job, collection):
        jobs[change.job_id] = None
        if arguments.json:
            print_json(change)
        else:
            say(f"{enum_name(HeldChange.Action, change.action):<8}{change.url}")
            say(f"{'':8}{change.reason}: {change.detail or REASONS[change.reason].meaning}")
    if not arguments.json:
        steps = (
            f"`trawline confirm {id_}` applies those of that job; `drop` forgets them."
            for id_ in jobs
        )
        note("\n".join(steps) or f"Nothing is held back in {collection or f'job {arguments.job}'}.")


def _latest_collection(session: Session) -> str:
    """A link check has none."""
    if name := next((job.collection for job in session.client.jobs() if job.collection), ""):
        return name
    raise NotFound("there are no crawls yet; start one with `trawline crawl URL`")


def confirm(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    with session.working_offline():
        job = session.client.confirm_removals(arguments.job, arguments.match or ())
    print_job(job, arguments.json)


def drop(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    with session.working_offline(strict=False):
        job = session.client.drop_held(arguments.job, arguments.match or ())
    print_job(job, arguments.json)
