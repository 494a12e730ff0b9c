"""Why a URL was skipped or failed, and what a user can do about it."""

from enum import StrEnum


class Reason(StrEnum):
    meaning: str
    remedy: str

    def __new__(cls, code: str, meaning: str, remedy: str = "") -> "Reason":
        reason = str.__new__(cls, code)
        reason._value_, reason.meaning, reason.remedy = code, meaning, remedy
        return reason

    DEPTH_LIMIT = "depth_limit", "beyond the depth limit", "raise --depth, or use --depth all"
    PAGE_LIMIT = "page_limit", "beyond the page limit", "raise --max-pages"
    HOST_LIMIT = "host_limit", "beyond the host's page limit", "raise --max-pages-per-host"
    LINK_LIMIT = "link_limit", "indexed, but has too many links to follow all"
    FIELD_TYPE = "field_type", "has a value that does not fit its field's type", "change the rule"
    NOT_DUE = "not_due", "not asked about, as it seldom changes", "run `trawline refresh`"
    EXCLUDED = "excluded", "matches an excluded pattern", "change --exclude"
    NOT_INCLUDED = "not_included", "matches no included pattern", "add an --include"
    TRAP = "trap", "looks like part of an endless URL space", "use --follow-traps"
    ACTION = "action", "the link would sign out, delete or otherwise act", "name it in --include"
    URL_TOO_LONG = "url_too_long", "the URL is too long"
    ROBOTS = (
        "robots",
        "forbidden by robots.txt",
        "ask the site's owner to allow your --user-agent; on your own, use --ignore-robots",
    )
    NOINDEX = "noindex", "the site asks not to index it", "on your own, use --ignore-robots"
    LOGIN_PAGE = "login_page", "the form that the crawl signs in with"
    REDIRECT = "redirect", "redirects to another URL"
    SITEMAP = "sitemap", "a sitemap, read for its links"
    MEDIA_TYPE = "media_type", "not HTML, text, Markdown, PDF, an Office document or EPUB"
    NEEDS_JAVASCRIPT = (
        "needs_javascript",
        "empty without JavaScript",
        "see whether `trawline doctor` finds a browser",
    )
    NO_TEXT = "no_text", "holds no text"
    DROPPED = "dropped", "dropped by a processor", "change TRAWLINE_PROCESSORS"
    CHECKED = "checked", "answered a link check, and was not read for its links"
    CANCELLED = "cancelled", "the job was cancelled first", "crawl again"

    HTTP_ERROR = "http_error", "the server answered with an error"
    LOGIN_WALL = "login_wall", "asks for a login", "add a [login], or pass --cookie or --header"
    LOGIN_FAILED = "login_failed", "signing in failed", "check [login] in the crawl file"
    BOT_CHECK = "bot_check", "a bot check stood in its place", "ask the site's owner to let you in"
    SOFT_404 = "soft_404", "an error page that says 404, though its status does not"
    NOTICE = "notice", "now says the same as other pages", "retry later, or see `trawline held`"
    COLLAPSED = "collapsed", "has lost most of its content", "retry later, or see `trawline held`"
    RATE_LIMITED = "rate_limited", "the server asked to slow down", "lower --rate"
    BAD_REDIRECT = "bad_redirect", "redirects too often, or to nothing usable"
    ROBOTS_UNREACHABLE = "robots_unreachable", "robots.txt could not be read, so nothing may be"
    PRIVATE_ADDRESS = (
        "private_address",
        "not a public address",
        "add its network to TRAWLINE_ALLOW_NETWORKS",
    )
    DNS = "dns", "the host name was not found"
    CONNECTION = "connection", "the connection failed"
    TLS = "tls", "TLS failed", "name a missing intermediate or authority in TRAWLINE_CA_FILE"
    TIMEOUT = "timeout", "took too long", "raise --timeout"
    HOST_DOWN = "host_down", "its host had stopped answering", "run `trawline retry` later"
    BAD_RESPONSE = "bad_response", "the response is damaged"
    RENDER_FAILED = "render_failed", "the browser could not render it", "see `trawline doctor`"
    TOO_LARGE = "too_large", "larger than the size limit", "raise --max-page-bytes"
    NOT_STORED = "not_stored", "the page store refused it", "see `trawline doctor`"
    UNREADABLE = "unreadable", "could not be parsed"
    ENCRYPTED = "encrypted", "protected by a password or DRM"
    UNPACK_LIMIT = "unpack_limit", "a document that unpacks to more than can be read"
    PROCESSOR_ERROR = "processor_error", "a processor or extraction rule failed on it"
    INDEX_REFUSED = "index_refused", "the index refused it", "see `trawline dead-letters`"

    # Only link reports have these.
    MALFORMED = "malformed", "not a valid URL"
    MISSING_FRAGMENT = "missing_fragment", "the page has no such place"
    WRONG_TYPE = "wrong_type", "a web page came in place of the file"
    PENDING = "pending", "waiting for its turn"


class _Reasons(dict[str, Reason]):
    def __missing__(self, code: str) -> Reason:
        """A code from a newer version has itself as its meaning."""
        reason = str.__new__(Reason, code)
        reason._name_ = reason._value_ = reason.meaning = code
        reason.remedy = ""
        return reason


REASONS = _Reasons({reason.value: reason for reason in Reason})
# A job with one of these did not see its whole site.
LIMITS = (Reason.PAGE_LIMIT, Reason.HOST_LIMIT, Reason.DEPTH_LIMIT)


# Answers that give no page. A stored page that gets one stays until its removal is confirmed.
NOTHING_TO_INDEX = (Reason.NO_TEXT, Reason.NEEDS_JAVASCRIPT, Reason.MEDIA_TYPE)
