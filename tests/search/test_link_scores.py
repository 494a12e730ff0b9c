"""Ranking by incoming links."""

from tests.site import page


def twin(name):
    return page("Mooring a boat takes two ropes.", title=f"Notes of {name}")


def test_links_decide_between_equal_pages_and_are_counted_again_when_they_change(deployment, serve):
    def fans(target):
        return {f"/fan{n}": page(f"Fan {'x' * n}", target) for n in range(1, 4)}

    site = serve({"/ann": twin("Ann"), "/bob/": twin("Bob"), **fans("/bob/index.html")})
    seeds = [site.url(path) for path in site.routes]
    crawl = deployment.crawl(*seeds, depth=1)
    assert deployment.found("mooring", crawl) == [site.url("/bob/"), site.url("/ann")]

    site.routes |= fans("/ann")
    again = deployment.crawl(*seeds, depth=1, collection=crawl.collection)
    assert deployment.found("mooring", crawl) == [site.url("/ann"), site.url("/bob/")]
    assert again.outcomes(site)["/ann"] == again.outcomes(site)["/bob/"] == "unchanged"


def test_a_link_that_names_the_subject_beats_popularity_and_neither_buries_a_page(embedded, serve):
    routes = {
        "/ann": twin("Ann"),
        "/bob": twin("Bob"),
        "/list": '<p>Of all that is written here, read first <a href="/bob">mooring</a>.',
        "/knots": page("Ropes and knots: how ropes hold, and which ropes last.", title="Ropes"),
        **{f"/fan{n}": page(f"Fan {'x' * n}", "/ann") for n in range(1, 20)},
    }
    site = serve(routes)
    crawl = embedded.crawl(*map(site.url, routes), depth=1)
    assert embedded.found("mooring", crawl)[:2] == [site.url("/bob"), site.url("/ann")]
    assert embedded.found("ropes", crawl)[0] == site.url("/knots")

    before = embedded.client.search("mooring", collection=crawl.collection).hits
    embedded.client.replay(crawl.collection)
    assert embedded.client.search("mooring", collection=crawl.collection).hits == before
