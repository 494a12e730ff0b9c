"""`crawl` and `try`."""

import json
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from trawline.crawl.accounting import OUTCOME_NAMES
from trawline.crawl.reasons import REASONS
from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput
from trawline.rpc.json_format import from_plain, to_plain
from trawline.settings import Settings
from trawline.v1.api_pb2 import SubmitUrlRequest, TryUrlRequest
from trawline.v1.crawl_pb2 import INDEXED, Credentials, Job
from trawline_cli.job_report import follow, print_job
from trawline_cli.output import note, plural, print_json, say
from trawline_cli.session import Session

_PROBLEMS_SHOWN = 50


def crawl(arguments: Namespace, settings: Settings) -> int:
    request = _request(arguments)
    request.urls.extend(map(seed_url, arguments.urls))
    if arguments.seed_file:
        request.urls.extend(_seeds_from(arguments.seed_file))
    request.force = request.force or arguments.force
    if arguments.webhook:
        request.webhook.url = arguments.webhook
    if request.webhook.url:
        request.webhook.secret = request.webhook.secret or settings.webhook_secret
    session = Session(settings)
    pipeline = nullcontext() if arguments.detach else session.working()
    job = _start(session, request)
    is_old = bool(job.end_time)
    if not is_old and arguments.detach:
        session.leave_running(job.id)
    elif not is_old:
        with pipeline:
            job = follow(session, job, is_own=True)
    print_job(job, arguments.json)
    if is_old:  # Said last, where it cannot be missed.
        sys.stdout.flush()
        note("Nothing was fetched: that job did the same crawl within the hour. Use --force.")
    return 0 if arguments.detach or job.state == Job.FINISHED else 1


def _start(session: Session, request: SubmitUrlRequest) -> Job:
    response = session.client.calls.SubmitUrl(request)
    job = response.job
    _report(list(response.refused), "seed")
    if not response.reused:
        note(f"Started job {job.id}.")
    elif not job.end_time:
        note(f"Carrying on with job {job.id}, which is the same crawl.")
    return session.client.resume(job.id) if job.state == Job.PAUSED else job


def _report(problems: list[str], source: str) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        note(f"trawline: {source}: {problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        note(f"trawline: {source}: and {len(problems) - _PROBLEMS_SHOWN:,} more")


def _seeds_from(name: str) -> list[str]:
    from trawline_cli.seed_files import read_seed_file

    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read {name}: {error.strerror}") from None
    source = "standard input" if name == "-" else name
    seeds = read_seed_file(data)
    _report(seeds.problems, source)
    if not seeds.urls:
        raise InvalidInput(f"{source} holds no URLs")
    return seeds.urls


def _request(arguments: Namespace) -> SubmitUrlRequest:
    """The crawl file, if there is one, with the command line's options on top."""
    request = SubmitUrlRequest()
    if arguments.file:
        from trawline_cli.crawl_file import read_crawl_file

        request = read_crawl_file(Path(arguments.file))
    for field in request.options.DESCRIPTOR.fields:
        if value := getattr(arguments, field.name, None):
            request.options.ClearField(field.name)  # type: ignore[arg-type]
            from_plain(request.options, {field.name: value})
    request.collection = arguments.collection or request.collection
    _add_credentials(request.credentials, arguments)
    return request


def _add_credentials(credentials: Credentials, arguments: Namespace) -> None:
    for header in arguments.header or ():
        name, colon, value = header.partition(":")
        if not colon:
            raise InvalidInput("--header takes 'Name: value'")
        credentials.headers[name.strip()] = value.strip()
    # A whole Cookie header, copied from a browser, works too.
    for cookie in filter(str.strip, ";".join(arguments.cookie or ()).split(";")):
        name, equals, value = cookie.partition("=")
        if not equals:
            raise InvalidInput("--cookie takes name=value")
        credentials.cookies[name.strip()] = value.strip()
    if arguments.basic_auth:
        credentials.basic_auth = arguments.basic_auth


def try_url(arguments: Namespace, settings: Settings) -> int:
    given = _request(arguments)
    request = TryUrlRequest(url=arguments.url, collection=arguments.collection, rules=given.rules)
    request.options.CopyFrom(given.options)
    request.credentials.CopyFrom(given.credentials)
    response = Session(settings).client.calls.TryUrl(request)
    record, page = response.record, response.page
    fields = json.loads(page.fields_json or "{}")
    if arguments.json:
        shown = {k: v for k, v in to_plain(page).items() if k not in _NOT_SHOWN}
        print_json(shown | to_plain(record) | {"fields": fields})
    elif record.outcome != INDEXED:
        reason = REASONS[record.reason]
        say(f"{record.url}: {OUTCOME_NAMES[record.outcome]}: {reason.meaning}")
        say(
            "\n".join(
                filter(None, (record.detail, reason.remedy and f"To fix it, {reason.remedy}."))
            )
        )
    else:
        say(f"{page.url}\n{page.title}\n\n== Text\n{page.text}")
        say("\n".join([f"\n== {plural(len(page.links), 'link')}", *page.links]))
        say(f"\n== Fields\n{json.dumps(fields, indent=2, ensure_ascii=False)}")
    return 0 if record.outcome == INDEXED else 1


_NOT_SHOWN = ("fields_json", "body", "headers", "removed", "aliases", "change_time")
