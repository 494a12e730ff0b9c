"""The stored pages stay the truth about what is in the index."""

from tests.deployment import wait_until
from tests.site import Reply, page
from trawline.v1.api_pb2 import PageParts

SHELL = "<script src=app.js></script><div id=app></div>"
MOVED = '<meta http-equiv=refresh content="0; url=/new">'


def test_a_body_that_gives_no_document_does_not_displace_a_kept_page(deployment, serve):
    site = serve({"/": page("home", "/app", "/old"), "/app": page("yak"), "/old": page("zebra")})
    first = deployment.crawl(site.url())
    site.routes |= {"/app": SHELL, "/old": MOVED, "/new": page("zebra again")}
    second = deployment.crawl(site.url(), collection=first.collection)
    assert second.outcomes(site)["/app"] == "skipped: needs_javascript"
    assert second.job.changes.removed == 1

    deployment.client.replay(first.collection)
    assert set(deployment.found("yak zebra", first)) == {site.url("/app"), site.url("/new")}
    kept = (site.url("/app"), first.collection, PageParts(raw=True))
    wait_until(lambda: deployment.client.page(*kept).body == page("yak").encode())


def test_awkward_markup_and_responses_lose_nothing(embedded, serve):
    xhtml = "<html><body><pre><![CDATA[if (a<b) <!-- y]]></pre><p>after</p></body></html>"
    links = b'<h1>Annual<br>Report<style>p{}</style></h1><a href=" /s?q=\xe9 \n"></a>'
    site = serve(
        {
            "/": Reply(
                links + b"<a href=/x></a><a href=/cut></a>", type="text/html; charset=cp1252"
            ),
            "/s?q=%E9": page("found"),
            "/x": Reply(xhtml, type="application/xhtml+xml"),
            "/cut": Reply(raw=b"HTTP/1.1 301 M\r\nLocation: /end\r\nContent-Length: 50\r\n\r\n"),
            "/end": page("end"),
        }
    )
    crawl = embedded.crawl(site.url())
    indexed = dict.fromkeys(("/", "/s?q=%E9", "/x", "/end"), "indexed")
    assert crawl.outcomes(site) == indexed | {"/cut": "skipped: redirect"}
    assert embedded.client.page(site.url(), crawl.collection).title == "Annual Report"
    assert embedded.client.page(site.url("/x"), crawl.collection).text == "if (a<b) <!-- y\n\nafter"
