"""Words the API's advice for someone who has the dashboard's fields, and no command line."""

import re

from trawline.crawl.options import OPTIONS
from trawline.crawl.reasons import Reason
from trawline_ui.labels import CHOICES, LABELS, named

_REMEDIES = {
    Reason.DEPTH_LIMIT.remedy: f"raise {named('depth')}, or set it to all",
    Reason.NOT_INCLUDED.remedy: f"add a pattern to {named('include')}",
    Reason.NOT_DUE.remedy: "refresh the collection",
    Reason.LOGIN_WALL.remedy: "fill in “Signing in” on the Crawl form",
    Reason.LOGIN_FAILED.remedy: "check “Signing in” on the Crawl form",
    Reason.HOST_DOWN.remedy: "retry the failed URLs later",
    Reason.NEEDS_JAVASCRIPT.remedy: "see whether the System view finds a browser",
    Reason.FIELD_TYPE.remedy: "change the collection's extraction rule",
}
_PLACES = {
    "`trawline doctor`": "the System view",
    "`trawline dead-letters`": "the System view",
    "`trawline held`": "“Held back”",
    "`trawline explain`": "a job's Explain tab",
    "`trawline crawl`": "the Crawl form",
    "`trawline crawl URL`": "the Crawl form",
    "`trawline crawl --force`": "the Crawl form",
    "the environment variable": "the secret",
    "crawl with its crawl file": "sign in on the Crawl form",
}
_FLAGS = {f"--{name.replace('_', '-')}": name for name in LABELS} | {
    option.flag: name for name, option in OPTIONS.items() if option.flag
}
# A flag stands alone, so that none is found inside a URL.
_FLAG = re.compile(r"(?<![^\s(])(--[a-z-]+)(?![^\s,;.)])(?: ([a-z]+))?")
_SUBJECT = re.compile(r"^(?:rules\[\d+\]\.)?([a-z_.]+)(?=:| must| is | cannot| may )")
_LISTING_COMMAND = re.compile(r"; `trawline [a-z ]+` lists them")


def in_dashboard_terms(text: str) -> str:
    text = _LISTING_COMMAND.sub("", _REMEDIES.get(text, text))
    for command, place in _PLACES.items():
        text = text.replace(command, place)
    text = _SUBJECT.sub(lambda found: named(found[1]) if found[1] in LABELS else found[0], text)
    return _FLAG.sub(_field, text)


def _field(found: re.Match[str]) -> str:
    if not (name := _FLAGS.get(found[1])):
        return found[0]
    if choice := CHOICES.get(name, {}).get(found[2]):
        return f"“{LABELS[name]}: {choice}”"
    return named(name) + found[0].removeprefix(found[1])
