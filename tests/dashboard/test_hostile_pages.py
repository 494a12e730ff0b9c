from html import escape
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.site import Reply, page


def test_crawled_text_runs_nothing_and_requests_nothing(tab, client, serve):
    witness = serve()
    spy = witness.url("/spy")
    script = f"top.ran=1;fetch('{spy}')"
    title = f'kraken ![a]({spy}) **b** :red[c] $d$ "></iframe><img src={spy} onerror="{script}">'
    markup = (
        f'<script>{script}</script><script src="{spy}"></script><img src="{spy}">'
        f'<link rel="stylesheet" href="{spy}"><style>p {{ background: url({spy}) }}</style>'
        f'<svg onload="{script}"></svg><video poster="{spy}"></video><object data="{spy}"></object>'
        f'<a href="javascript:{script}">bait</a>'
    )
    broken = f"/![a]({spy})'\"<img/src={spy}>"
    site = serve(
        {"/": page(escape(title), escape(broken), title=escape(title)) + markup},
        default=Reply(raw=f"HTTP/1.1 404 {title}\r\nContent-Length: 0\r\n\r\n".encode()),
    )
    job = client.wait(client.submit(site.url(), collection="hostile", rate="max").job.id)
    tab.on("dialog", lambda dialog: witness.requests.append(dialog))

    tab.goto("/?q=kraken")
    expect(tab.locator(".hit h3")).to_have_text(title)
    expect(tab.locator(".snippet").first).to_contain_text(f"![a]({spy}) **b**")
    tab.get_by_role("link", name="Saved copy").click()
    expect(tab.locator("h1")).to_have_text(title)
    expect(tab.locator("iframe")).to_have_attribute("sandbox", "allow-same-origin")
    copy = tab.frame_locator("iframe")
    expect(copy.locator("body")).to_contain_text(title)
    copy.get_by_text("bait").click()
    assert tab.evaluate("window.ran") is None

    tab.goto(f"/jobs?job={job.id}&tab=broken")
    tab.get_by_role("link", name="![a]").click()
    expect(tab.locator(".route")).to_contain_text(f"![a]({spy})")
    tab.goto("/?" + urlencode({"q": title, "collection": title[:60]}))
    expect(tab.locator(".notice")).to_contain_text(f"![a]({spy})")

    assert tab.evaluate("window.ran") is None
    expect(tab.locator(".stMain img")).to_have_count(0)
    assert witness.requests == []
