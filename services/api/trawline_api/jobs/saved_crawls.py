"""How a collection was last crawled. A secret is kept only as a reference, or encrypted."""

import re
from collections.abc import Mapping

from trawline.crawl.references import (
    WEBHOOK_SECRET_REFERENCE,
    WEBHOOK_SECRET_VARIABLE,
    expand,
    variables_in,
)
from trawline.errors import WrongState
from trawline.settings import Settings
from trawline.storage.encryption import decrypt, encrypt
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SecretReferences
from trawline.v1.crawl_pb2 import Credentials
from trawline.v1.pipeline_pb2 import JobRecord, SavedCrawl, Secrets, Seeds

# Secrets by their kind and name. Of the last two kinds there is one, with no name.
Values = dict[tuple[str, str], str]
_HEADER, _COOKIE, _FIELD = "--header", "--cookie", "[login]"
_LOGIN, _WEBHOOK = "--basic-auth", "webhook"
# `SavedCrawl.references` names every secret, so that a refresh knows what it lacks. This stands
# for one that is no reference.
_ENCRYPTED = "encrypted"
# The webhook's secret is listed among the headers, under a name that no header can have.
_WEBHOOK_ENTRY = "webhook secret"
_NAMES_THE_USER = re.compile(r"(?!.*(pass|pw|secret|token|key)).*(user|mail|name|login)", re.I)


def save_crawl(
    stores: Stores,
    record: JobRecord,
    seeds: Seeds,
    secrets: Secrets,
    references: SecretReferences | None = None,
) -> None:
    """Remember the job's crawl for its collection. With no key, secrets are only named.

    `secrets` may be empty for an ended job, which has let go of them.
    """
    given = references or SecretReferences()
    written = _values(given.credentials, given.webhook_secret)
    # The API's own setting is read again at each refresh.
    is_own = secrets.webhook_secret != stores.settings.webhook_secret or given.webhook_secret
    values = _values(secrets.credentials, secrets.webhook_secret if is_own else "")
    literal = {
        key: value for key, value in values.items() if not variables_in(written.get(key, ""))
    }
    listed = {key: _ENCRYPTED if key in literal else written[key] for key in values}
    if record.webhook_url and not secrets.webhook_secret:
        listed[_WEBHOOK, ""] = WEBHOOK_SECRET_REFERENCE
    saved = SavedCrawl(seeds=seeds, options=record.job.options, references=_as_list(listed))
    saved.trust_seeds, saved.webhook_url = record.trust_seeds, record.webhook_url
    saved.has_credentials = record.has_credentials
    if (form := secrets.credentials.login).url:
        saved.references.login.url, saved.references.login.hosts[:] = form.url, form.hosts
    if secrets.logins and not saved.references.basic_auth:
        saved.references.basic_auth = _ENCRYPTED
    if literal or secrets.logins:
        data = _as_secrets(literal, secrets.logins).SerializeToString()
        saved.encrypted_secrets = encrypt(stores.settings, data, _context(saved))
        if form.url and not saved.encrypted_secrets:
            saved.references.login.fields.update(_user_names(values, literal))
    stores.catalog.saved_crawls.put(record.collection_id, saved)


def _user_names(values: Values, literal: Values) -> dict[str, str]:
    """A user name beside a password by reference is no secret, and needs no key."""
    if all(key in literal for key in values if key[0] == _FIELD):
        return {}
    return {
        name: value
        for (kind, name), value in literal.items()
        if kind == _FIELD and _NAMES_THE_USER.match(name) and "${" not in value
    }


def variables_of(saved: SavedCrawl) -> list[str]:
    """Those that a refresh may need from its caller."""
    listed = _listed(saved)
    names = {name for text in listed.values() for name in variables_in(text)}
    if listed.get((_WEBHOOK, "")) == _ENCRYPTED:
        names.add(WEBHOOK_SECRET_VARIABLE)
    return sorted(names)


def restore_secrets(
    settings: Settings, saved: SavedCrawl, new: Credentials, variables: Mapping[str, str]
) -> tuple[Secrets, SecretReferences]:
    """Every secret that the crawl had, or an error. A kind that `new` has is replaced whole."""
    replacing = _values(new, "")
    kinds = {kind for kind, _ in replacing}
    if saved.has_credentials and not kinds and _listed(saved).keys() <= {(_WEBHOOK, "")}:
        raise WrongState(
            "this collection was crawled signed in, and its credentials were not kept; "
            f"pass {_COOKIE}, {_HEADER} or {_LOGIN} again"
        )
    listed = {key: text for key, text in _listed(saved).items() if key[0] not in kinds}
    stored = _decrypted(settings, saved)
    if stored is None:
        listed = _without_the_key(listed)
    known = _values(stored.credentials, stored.webhook_secret) if stored else {}
    written = {key: text for key, text in listed.items() if text != _ENCRYPTED}
    values = {key: known[key] for key in listed if key in known}
    values |= {key: _expanded(key[0], text, variables) for key, text in written.items()}
    logins = stored.logins if stored and _LOGIN not in kinds else {}
    references = _as_secrets({k: text for k, text in written.items() if variables_in(text)}, {})
    secrets = _as_secrets(values | replacing, logins)
    if secrets.credentials.login.fields:
        form = new.login if new.login.url and new.login.fields else saved.references.login
        secrets.credentials.login.url, secrets.credentials.login.hosts[:] = form.url, form.hosts
    return secrets, SecretReferences(
        credentials=references.credentials, webhook_secret=references.webhook_secret
    )


def _decrypted(settings: Settings, saved: SavedCrawl) -> Secrets | None:
    if not saved.encrypted_secrets:
        return None
    data = decrypt(settings, saved.encrypted_secrets, _context(saved))
    return None if data is None else Secrets.FromString(data)


def _without_the_key(listed: Values) -> Values:
    lost = {kind for (kind, _), text in listed.items() if text == _ENCRYPTED}
    if flags := sorted(lost - {_WEBHOOK}):
        remedy = "crawl with its crawl file" if _FIELD in lost else f"pass {' and '.join(flags)}"
        raise WrongState(
            "this collection was crawled signed in, and there is no key for its credentials "
            f"(TRAWLINE_SECRET_KEY); {remedy} again"
        )
    return listed | ({(_WEBHOOK, ""): WEBHOOK_SECRET_REFERENCE} if lost else {})


def _expanded(kind: str, text: str, variables: Mapping[str, str]) -> str:
    for name in variables_in(text):
        if not variables.get(name):
            purpose = "to sign its webhook" if kind == _WEBHOOK else "to sign in"
            instead = "" if kind in (_WEBHOOK, _FIELD) else f", or pass {kind}"
            raise WrongState(
                f"this collection's crawl needs the environment variable {name} {purpose}; "
                f"set it{instead}"
            )
    return expand(text, variables)


def _context(saved: SavedCrawl) -> bytes:
    """Ties the secrets to these seeds and this form: beside any others, they do not decrypt."""
    form = saved.references.login
    return "\n".join(filter(None, (*saved.seeds.urls, form.url, *form.hosts))).encode()


def _values(credentials: Credentials, webhook_secret: str) -> Values:
    single = {(_LOGIN, ""): credentials.basic_auth, (_WEBHOOK, ""): webhook_secret}
    return {
        **{(_HEADER, name): value for name, value in credentials.headers.items()},
        **{(_COOKIE, name): value for name, value in credentials.cookies.items()},
        **{(_FIELD, name): value for name, value in credentials.login.fields.items()},
        **{key: value for key, value in single.items() if value},
    }


def _as_secrets(values: Values, logins: Mapping[str, str]) -> Secrets:
    credentials = Credentials(
        headers={name: value for (kind, name), value in values.items() if kind == _HEADER},
        cookies={name: value for (kind, name), value in values.items() if kind == _COOKIE},
        basic_auth=values.get((_LOGIN, ""), ""),
    )
    if fields := {name: value for (kind, name), value in values.items() if kind == _FIELD}:
        credentials.login.fields.update(fields)
    webhook_secret = values.get((_WEBHOOK, ""), "")
    return Secrets(credentials=credentials, logins=logins, webhook_secret=webhook_secret)


def _as_list(values: Values) -> Credentials:
    secrets = _as_secrets(values, {})
    if secrets.webhook_secret:
        secrets.credentials.headers[_WEBHOOK_ENTRY] = secrets.webhook_secret
    return secrets.credentials


def _listed(saved: SavedCrawl) -> Values:
    values = _values(saved.references, saved.references.headers.get(_WEBHOOK_ENTRY, ""))
    values.pop((_HEADER, _WEBHOOK_ENTRY), None)
    return values
