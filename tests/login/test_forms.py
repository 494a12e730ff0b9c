"""Finding the form, filling it in, and where it may be sent. These fetch one page, with no job."""

from urllib.parse import parse_qsl

import pytest

from tests.login.members import FORM, INPUTS, PASSWORD, cookie, posted, single_sign_on
from tests.site import Reply, redirect
from trawline.settings import Settings
from trawline.storage.compression import decompress
from trawline.v1.crawl_pb2 import CrawlOptions, Credentials, FormLogin, Job
from trawline.v1.pipeline_pb2 import JobRecord, Secrets
from trawline_api.validation import checked_login, checked_options
from trawline_fetcher.preview import fetch_one

SEARCH = '<form method="post" action="/search"><input name="username"></form>'
REGISTER = f'<form method="post" action="/register">{INPUTS}<button>Create</button></form>'
RENEW = f'<form method="post" action="/x">{INPUTS}<input type="password" name="again"></form>'


def try_page(url, login, allowed="127.0.0.0/8", rate=-1, trust_seeds=False):
    """The page's text, or why there is none."""
    settings = Settings(allow_networks=allowed)
    options = checked_options(CrawlOptions(rate=rate, render=CrawlOptions.NEVER), settings)
    record = JobRecord(job=Job(options=options), has_credentials=True, trust_seeds=trust_seeds)
    secrets = Secrets(credentials=Credentials(login=checked_login(FormLogin(**login))))
    fetched = fetch_one(settings, record, secrets, url)
    return decompress(fetched.body).decode() if fetched.body else fetched.detail


def posts(site):
    return [request for request in site.requests if request.method == "POST"]


@pytest.mark.parametrize("other", [SEARCH, REGISTER, RENEW])
def test_only_the_login_form_is_sent(members, other):
    own = members(form=other + FORM + other)
    assert "members only" in try_page(own.url(), own.login())
    assert [request.target for request in posts(own.site)] == ["/login"]


def test_a_form_that_holds_the_whole_page_is_sent_with_the_logins_own_button(members):
    search = '<input name="q"><input type="submit" name="find" value="Search">'
    decoy = '<input type="password" name="decoy" hidden>'
    own = members(form=FORM.replace("{token}", "{token}" + search + decoy))
    assert "members only" in try_page(own.url(), own.login())
    assert "find" not in own.attempts[0]
    assert "refused the login" in try_page(own.url(), own.login(password="wrong"))


def test_the_form_is_sent_as_a_browser_would(members):
    own = members(
        form="""<base href="/deep/"><form method="POST" action="wrong" id="f">{token}
        <input id="user" name="username" value="old"><input type="PASSWORD" name="password">
        <input type="checkbox" name="off"><input type="checkbox" name="on" checked>
        <input name="dead" disabled><input name="trap" style="display:none">
        <select name="realm"><option>a<option selected>b</select>
        <button type="button" name="show">Show</button>
        <button name="do" value="in" formaction="go?x=1">Go</button><button name="cancel"></button>
        </form><input type="hidden" form="f" name="outside" value="1">"""
    )
    assert "members only" in try_page(own.url(), own.login(username="", user="ann", more="2"))
    [request] = posts(own.site)
    assert request.target == "/deep/go?x=1"
    assert request.headers["Origin"] == own.site.origin
    assert request.headers["Referer"] == own.url("/login")
    expected = {"username": "ann", "password": PASSWORD, "on": "on", "trap": "", "realm": "b"}
    more = {"do": "in", "outside": "1", "more": "2", "csrf": cookie(request, "csrf")}
    assert posted(request) == expected | more


@pytest.mark.parametrize(
    ("form", "changes", "cause"),
    [
        (FORM, {"username": "", "user": "ann"}, "its inputs are username, password"),
        (FORM, {"password": "", "pass": PASSWORD}, "asks for password"),
        (FORM.replace("<button", "<input name=captcha required><button"), {}, "asks for captcha"),
        (FORM.replace("post", "get"), {}, "sent by a script"),
        (SEARCH + REGISTER, {}, "has no form that signs in"),
    ],
)
def test_nothing_is_sent_that_could_only_fail(members, form, changes, cause):
    own = members(form=form)
    assert cause in try_page(own.url(), own.login(**changes))
    assert not posts(own.site)
    assert not any("s3cret" in request.target for request in own.site.requests)


def test_name_and_password_on_separate_steps(members):
    own = members(form='<form method="post" action="/name">{token}<input name="username"></form>')

    def second_step(request):
        assert posted(request).keys() == {"csrf", "username"}
        if posted(request)["username"] != "ann":
            return own.form_page('<p role="alert">Unknown user</p>')
        kept = "".join(
            f"<input type=hidden name={n} value={v}>" for n, v in posted(request).items()
        )
        return f'<form method="post" action="/login">{kept}<input type=password name=password>'

    own.site.routes["/name"] = second_step
    assert "members only" in try_page(own.url(), own.login())
    assert 'it says "Unknown user"' in try_page(own.url(), own.login(username="bob"))
    assert len(own.attempts) == 1


@pytest.mark.parametrize(
    "rejection",
    [
        Reply("No", 401),
        Reply("<p>That did not work. Go back.</p>"),
        redirect("/login?failed"),
        redirect("/"),
        Reply('{"ok": false}', type="application/json"),
    ],
)
def test_any_way_of_saying_no_is_a_refusal(members, rejection):
    own = members()
    own.reject = lambda _: rejection
    assert "refused the login" in try_page(own.url(), own.login(password="wrong"))
    assert len(own.attempts) == 1


def test_a_session_that_ends_at_once_is_no_refusal(members):
    own = members(lifetime=1)
    home = own.pages["/"]
    own.pages["/"] = lambda _: setattr(own, "lifetime", 100) or home
    assert "members only" in try_page(own.url(), own.login())
    assert len(own.attempts) == 2


def test_a_site_that_always_shows_its_login_box_is_not_taken_to_refuse(members):
    own = members()
    own.pages["/"] = f"<title>Home</title><p>members only</p>{FORM}"
    assert "members only" in try_page(own.url(), own.login())


def test_single_sign_on_keeps_each_hosts_rate_and_gives_the_password_to_the_provider_alone(members):
    app, provider = members(), members(address="127.0.0.2")
    single_sign_on(provider, app)
    provider.site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /", type="text/plain")
    assert "members only" in try_page(app.url(), app.login(), rate=25)
    assert len(provider.attempts) == 1
    assert not any(b"s3cret" in request.body for request in app.site.requests)
    assert not any(cookie(request, "idp") for request in app.site.requests)
    first, *others = provider.site.requests
    assert others[-1].start - first.start >= (len(others) - 1) / 25


def test_signing_in_at_the_provider_first_also_works(members):
    app, provider = members(), members()
    single_sign_on(provider, app)
    provider.site.routes["/"] = "Your account"
    assert "members only" in try_page(app.url(), provider.login())


def test_each_hop_passes_the_address_guard(members):
    app, provider = members(), members(address="127.0.0.2")
    single_sign_on(provider, app)
    cause = try_page(app.url(), app.login(), allowed="", trust_seeds=True)
    assert "127.0.0.2 is not a public address" in cause
    assert not provider.site.requests


@pytest.mark.parametrize("by_redirect", [False, True])
def test_the_password_goes_to_another_host_only_if_the_user_lists_it(members, serve, by_redirect):
    own = members()
    other = serve(default=own.check)
    if by_redirect:
        own.form = FORM.replace("/login", "/moved")
        own.site.routes["/moved"] = redirect(other.url("/in"), 307)
    else:
        own.form = FORM.replace("/login", other.url("/in"))
    other.routes["/"] = redirect(own.url())
    assert f"would send the password to {other.host}" in try_page(own.url(), own.login())
    assert not other.requests
    assert "members only" in try_page(own.url(), own.login() | {"hosts": [other.host]})


def test_a_form_in_an_old_encoding_is_sent_in_it(members):
    own = members()
    own.site.routes["/old"] = Reply(FORM.encode(), type="text/html; charset=iso-8859-1")
    own.site.routes["/login"] = Reply("No", 401)
    try_page(own.url(), own.login() | {"url": own.url("/old")})
    [request] = posts(own.site)
    assert dict(parse_qsl(request.body.decode(), encoding="latin-1"))["password"] == PASSWORD
