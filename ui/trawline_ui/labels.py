"""What the forms call a crawl's settings, by their names in the API."""

LABELS = {
    "urls": "Start at",
    "collection": "Collection",
    "depth": "Depth",
    "scope": "Follow links to",
    "include": "Follow only links that match",
    "exclude": "Skip links that match",
    "sitemaps": "Read the site's sitemaps",
    "follow_traps": "Follow links that look endless",
    "ignore_robots": "Ignore robots rules on my own site",
    "max_pages": "Most pages",
    "max_pages_per_host": "Most pages per host",
    "max_page_bytes": "Largest page, in bytes",
    "rate": "Requests a second per host",
    "connections": "Connections per host",
    "timeout_seconds": "Seconds for a request",
    "user_agent": "User agent",
    "render": "Run the scripts of",
    "semantic": "Search by meaning too",
    "content": "The page's own content",
    "remove": "Parts to leave out",
    "login.url": "Sign-in page",
    "user_field": "Name of the user field",
    "user": "User",
    "password_field": "Name of the password field",
    "password": "Password",
    "login.hosts": "Other hosts that the form goes to",
    "cookie": "Cookies",
    "header": "Header",
    "basic_auth": "HTTP login",
    "publish_signed_in": "Let search keys find signed-in pages",
    "ignore": "Ignore links that match",
    "skip_external": "Leave links to other sites alone",
    "skip_fragments": "Do not check #fragments",
    "force": "Crawl again even if the same crawl ran within the hour",
}
CHOICES = {
    "scope": {
        "host": "The same host",
        "path": "The same folder",
        "domain": "The domain and its subdomains",
        "any": "Anywhere",
    },
    "render": {"auto": "Pages that need it", "always": "Every page", "never": "No page"},
}


def named(name: str) -> str:
    return f"“{LABELS[name]}”"
