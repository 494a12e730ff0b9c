"""Advice for someone who has the dashboard's fields, and no command line.

It is chosen by a reason's code or an error's field, and never by a message's words.
"""

from trawline.crawl.reasons import REASONS, Reason
from trawline.errors import InvalidField, TrawlineError, Unconfirmed
from trawline.rpc.json_format import enum_name, to_plain
from trawline.v1.api_pb2 import ExplainResponse
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline_ui.labels import CHOICES, LABELS, named

_OWN_SITE = f"on your own site, turn on {named('ignore_robots')}"
_HELD = "retry later, or see “Held back”"
_SYSTEM = "see the System view"
# A reason that is not here has a remedy that suits the dashboard as it is.
_REMEDIES = {
    Reason.DEPTH_LIMIT: f"raise {named('depth')}, or set it to all",
    Reason.PAGE_LIMIT: f"raise {named('max_pages')}",
    Reason.HOST_LIMIT: f"raise {named('max_pages_per_host')}",
    Reason.FIELD_TYPE: "change the collection's extraction rule",
    Reason.NOT_DUE: "refresh the collection",
    Reason.EXCLUDED: f"change {named('exclude')}",
    Reason.NOT_INCLUDED: f"add a pattern to {named('include')}",
    Reason.TRAP: f"turn on {named('follow_traps')}",
    Reason.ACTION: f"name it in {named('include')}",
    Reason.ROBOTS: f"ask the site's owner to allow your {named('user_agent')}; {_OWN_SITE}",
    Reason.NOINDEX: _OWN_SITE,
    Reason.NEEDS_JAVASCRIPT: "see whether the System view finds a browser",
    Reason.LOGIN_WALL: "fill in “Signing in” on the Crawl form",
    Reason.LOGIN_FAILED: "check “Signing in” on the Crawl form",
    Reason.NOTICE: _HELD,
    Reason.COLLAPSED: _HELD,
    Reason.RATE_LIMITED: f"lower {named('rate')}",
    Reason.TIMEOUT: f"raise {named('timeout_seconds')}",
    Reason.HOST_DOWN: "retry the failed URLs later",
    Reason.RENDER_FAILED: _SYSTEM,
    Reason.TOO_LARGE: f"raise {named('max_page_bytes')}",
    Reason.NOT_STORED: _SYSTEM,
    Reason.INDEX_REFUSED: _SYSTEM,
}
_DECIDING_OPTIONS: dict[str, str] = {
    Reason.DEPTH_LIMIT: "depth",
    Reason.PAGE_LIMIT: "max_pages",
    Reason.HOST_LIMIT: "max_pages_per_host",
    Reason.EXCLUDED: "exclude",
    Reason.NOT_INCLUDED: "include",
}


def remedy(reason: Reason) -> str:
    return _REMEDIES.get(reason, reason.remedy)


def deciding_option(reason: str, options: CrawlOptions) -> str:
    """The field and its value, for a reason that one of the job's options gives. Else empty."""
    if not (name := _DECIDING_OPTIONS.get(reason)):
        return ""
    value = to_plain(options)[name]
    return f"{named(name)}: {' '.join(value) if isinstance(value, list) else value}"


def rule_and_remedy(answer: ExplainResponse, options: CrawlOptions) -> tuple[str, str]:
    if answer.HasField("wider_scope"):
        return _scope(options.scope), f"use {_scope(answer.wider_scope)}, or add it as a seed"
    if answer.reason:
        rule = deciding_option(answer.reason, options) or answer.rule
        return rule, remedy(REASONS[answer.reason])
    return answer.rule, answer.remedy


def _scope(scope: int) -> str:
    name = enum_name(CrawlOptions.Scope, scope)
    return f"“{LABELS['scope']}: {CHOICES['scope'].get(name, name)}”"


def error_in_words(error: TrawlineError) -> str:
    if isinstance(error, Unconfirmed):
        return f"{error}; to confirm, turn on {named(error.field)}"
    # A form's selectors are sent in a rule.
    name = error.field.rpartition("].")[2]
    if isinstance(error, InvalidField) and name in LABELS:
        return f"{named(name)} {error.problem}"
    return str(error)
