"""`crawl`, `refresh` and `try`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from trawline.crawl.options import OPTIONS
from trawline.crawl.reasons import REASONS
from trawline.crawl.references import WEBHOOK_SECRET_REFERENCE
from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput
from trawline.rpc.json_format import enum_name, from_plain, to_plain
from trawline.settings import Settings
from trawline.v1.api_pb2 import SubmitUrlRequest, SubmitUrlResponse, TryUrlRequest
from trawline.v1.crawl_pb2 import INDEXED, Credentials, Job, Outcome
from trawline.wording import plural
from trawline_cli.confirmation import with_confirmation
from trawline_cli.extracted import print_extracted
from trawline_cli.following import see_through
from trawline_cli.output import note, print_json, say
from trawline_cli.session import Session

_PROBLEMS_SHOWN = 50


def crawl_request(arguments: Namespace, settings: Settings) -> SubmitUrlRequest:
    request = _request(arguments)
    request.urls.extend(map(_typed_seed, arguments.urls))
    if arguments.seed_file:
        request.listed_urls.extend(_seeds_from(arguments.seed_file))
    request.force = request.force or arguments.force
    if arguments.webhook:
        request.webhook.url = arguments.webhook
    if request.webhook.url and settings.webhook_secret and not request.webhook.secret:
        request.webhook.secret = settings.webhook_secret
        request.references.webhook_secret = WEBHOOK_SECRET_REFERENCE
    return request


def _typed_seed(text: str) -> str:
    # `seeds.txt` would pass for a host's name, and `seeds.md` may even be one.
    if os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises for a long URL.
        flag = "--file" if text.lower().endswith(".toml") else "--from"
        raise InvalidInput(f"{text} is a file; write `{flag} {text}`, or a URL with its https://")
    return seed_url(text)


def crawl(arguments: Namespace, settings: Settings) -> int:
    request = crawl_request(arguments, settings)
    session = Session(settings)
    session.prepare()

    def submit(confirmed: bool) -> SubmitUrlResponse:
        request.publish_signed_in = confirmed
        return session.client.calls.SubmitUrl(request)

    response = with_confirmation(submit, arguments.publish_signed_in)
    report_problems(list(response.refused), "seed")
    is_old = response.reused and bool(response.job.end_time)
    status = _run(session, response.job, response.reused, arguments)
    if is_old:  # Said last, where it cannot be missed.
        sys.stdout.flush()
        note("Nothing was fetched: that job did the same crawl within the hour. Use --force.")
    return status


def refresh(arguments: Namespace, settings: Settings) -> int:
    session = Session(settings)
    saved = session.client.saved_crawl(arguments.collection)
    session.prepare()
    if names := [name for name in saved.variables if name in os.environ]:
        note(f"Using {', '.join(names)} from the environment, to refresh {', '.join(saved.seeds)}.")
    response = with_confirmation(
        lambda confirmed: session.client.refresh(
            arguments.collection,
            full=arguments.full,
            credentials=_credentials(arguments),
            publish_signed_in=confirmed,
        ),
        arguments.publish_signed_in,
    )
    return _run(session, response.job, response.reused, arguments)


def _run(session: Session, job: Job, is_reused: bool, arguments: Namespace) -> int:
    if job.state == Job.PAUSED:
        job = session.client.resume(job.id)
    if not is_reused:
        note(f"Started job {job.id}.")
    elif not job.end_time:
        note(f"Carrying on with job {job.id}, which is the same crawl.")
    return see_through(session, job, arguments, is_own=True)


def report_problems(problems: list[str], source: str) -> None:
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
    report_problems(seeds.problems, source)
    if not seeds.urls:
        raise InvalidInput(f"{source} holds no URLs")
    return seeds.urls


def _request(arguments: Namespace) -> SubmitUrlRequest:
    """The crawl file, if there is one, with the command line's options on top."""
    request = SubmitUrlRequest()
    if arguments.file:
        from trawline_cli.crawl_file import read_crawl_file

        request = read_crawl_file(Path(arguments.file))
    for name in OPTIONS:
        if value := getattr(arguments, name, None):
            request.options.ClearField(name)  # type: ignore[arg-type]
            from_plain(request.options, {name: value})
    request.collection = arguments.collection or request.collection
    typed = _credentials(arguments)
    request.credentials.MergeFrom(typed)
    _forget_references(request.references.credentials, typed)
    return request


def _forget_references(references: Credentials, typed: Credentials) -> None:
    """A typed value has replaced the file's `${NAME}`."""
    for name in typed.headers:
        references.headers.pop(name, None)
    for name in typed.cookies:
        references.cookies.pop(name, None)
    if typed.basic_auth:
        references.basic_auth = ""


def _credentials(arguments: Namespace) -> Credentials:
    credentials = Credentials(basic_auth=arguments.basic_auth)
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
    return credentials


def try_url(arguments: Namespace, settings: Settings) -> int:
    given = _request(arguments)
    request = TryUrlRequest(url=arguments.url, collection=arguments.collection, rules=given.rules)
    request.options.CopyFrom(given.options)
    request.credentials.CopyFrom(given.credentials)
    session = Session(settings)
    if settings.server:  # Otherwise the page is fetched and read by this very process.
        session.prepare()
    response = session.client.calls.TryUrl(request)
    record, page = response.record, response.page
    if arguments.json:
        shown = {k: v for k, v in to_plain(page).items() if k not in _NOT_SHOWN}
        print_json(shown | to_plain(record) | {"fields": shown["fields"] or {}})
    elif record.outcome != INDEXED:
        reason = REASONS[record.reason]
        say(f"{record.url}: {enum_name(Outcome, record.outcome)}: {reason.meaning}")
        say(
            "\n".join(
                filter(None, (record.detail, reason.remedy and f"To fix it, {reason.remedy}."))
            )
        )
    else:
        say(f"{page.url}\n{page.title}\n\n== Text\n{page.text}")
        say("\n".join([f"\n== {plural(len(page.links), 'link')}", *page.links]))
        print_extracted(page)
    return 0 if record.outcome == INDEXED else 1


_NOT_SHOWN = (
    "fields_json",
    "field_types_json",
    "structured_data_json",
    "body",
    "headers",
    "removed",
    "aliases",
    "change_time",
)
