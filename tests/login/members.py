"""A site for members, whose form, sessions and ways of saying no a test can change."""

import secrets
import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, quote

from tests.site import Reply, page, redirect

PASSWORD = "s3cret &é=pass"
INPUTS = '<input name="username"><input type="password" name="password">'
FORM = '<form method="post" action="/login">{token}' + INPUTS + "<button>Go</button></form>"


def cookie(request, name):
    morsel = SimpleCookie(request.headers.get("Cookie", "")).get(name)
    return morsel.value if morsel else ""


def posted(request):
    return dict(parse_qsl(request.body.decode(), keep_blank_values=True))


class Members:
    """`lifetime` is how many pages a session opens, and `wall` what is given without one."""

    def __init__(self, serve, pages=3, lifetime=10**6, wall="redirect", form=FORM, **options):
        self.form, self.wall, self.lifetime, self.password = form, wall, lifetime, PASSWORD
        self.targets = [f"/p{number}" for number in range(pages)]
        self.pages = {"/": page("members only home", *self.targets)}
        self.pages |= {t: page(f"members only {t} {secrets.token_hex(8)}") for t in self.targets}
        self.sessions, self.attempts, self._lock = {}, [], threading.Lock()
        self.site = serve({"/robots.txt": Reply("", 404)}, default=self.answer, **options)
        self.url = self.site.url

    def login(self, **changes):
        fields = {"username": "ann", "password": PASSWORD} | changes
        return {"url": self.url("/login"), "fields": {k: v for k, v in fields.items() if v}}

    def all_indexed(self):
        return dict.fromkeys(["/", *self.targets], "indexed")

    def answer(self, request):
        if request.method == "POST":
            return self.check(request)
        if request.target.startswith("/login"):
            return self.form_page()
        if not self.admits(cookie(request, "session")):
            return self.refuse(request)
        reply = self.pages.get(request.target, Reply("missing", 404))
        return reply(request) if callable(reply) else reply

    def admits(self, session):
        with self._lock:
            if left := self.sessions.get(session, 0):
                self.sessions[session] -= 1
            return bool(left)

    def form_page(self, notice=""):
        token = secrets.token_hex(8)
        form = self.form.replace("{token}", f'<input type="hidden" name="csrf" value="{token}">')
        body = f"<!doctype html><title>Welcome</title>{notice}{form}"
        return Reply(body, headers={"Set-Cookie": f"csrf={token}; Path=/"})

    def check(self, request):
        self.attempts.append(values := posted(request))
        if values.get("csrf") != cookie(request, "csrf"):
            return Reply("bad token", 403)
        if (values.get("username"), values.get("password")) != ("ann", self.password):
            return self.reject(values)
        return redirect("/", **{"Set-Cookie": self.new_session()})

    def reject(self, values):
        return self.form_page(f'<p class="error">No such login: {values.get("password")}</p>')

    def new_session(self):
        session = f"session-{secrets.token_hex(8)}"
        self.sessions[session] = self.lifetime
        return f"session={session}; Path=/; HttpOnly"

    def refuse(self, request):
        # As PHP does, it hands an anonymous session to whoever has no valid one.
        anonymous = {"Set-Cookie": "session=anonymous; Path=/"}
        return {
            "redirect": redirect(f"/login?next={quote(request.target)}", **anonymous),
            "form": self.form_page(),
            "teaser": page("The first lines are free", "/login?from=article"),
            "script": Reply('<script>location.href = "/login"</script>'),
            "elsewhere": redirect("/goodbye") if request.target != "/goodbye" else Reply("Bye"),
        }.get(self.wall) or Reply("no", self.wall, anonymous)


def single_sign_on(provider, *apps):
    """Each application sends its visitors to the provider, which posts them back with a token."""
    for number, app in enumerate(apps):
        _join(provider, app, f"/authorize/{number}")
    provider.new_session = lambda: "idp=yes; Path=/"
    provider.site.routes["/"] = provider.site.routes["/authorize/0"]


def _join(provider, app, target):
    app.site.routes["/login"] = away = redirect(provider.url(target))
    app.refuse = lambda _: away
    relay = (
        f'<body onload="document.forms[0].submit()"><form method="post" action="{app.url("/acs")}">'
        '<input type="hidden" name="SAMLResponse" value="signed"></form>'
    )
    provider.site.routes[target] = lambda r: relay if cookie(r, "idp") else redirect("/login")
    app.site.routes["/acs"] = lambda request: (
        redirect("/", **{"Set-Cookie": app.new_session()})
        if posted(request) == {"SAMLResponse": "signed"}
        else Reply("", 400)
    )
