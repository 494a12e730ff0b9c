import json

from tests.site import page


def test_a_job_offers_its_collection_for_download(tab, client, serve):
    site = serve({"/": page("Slack water")})
    job = client.wait(client.submit(site.url(), collection="downloaded").job.id)
    tab.goto(f"/jobs?job={job.id}")
    with tab.expect_download() as started:
        tab.get_by_role("link", name="chunks", exact=True).click()
    assert started.value.suggested_filename == "downloaded-chunks.jsonl"
    assert json.loads(started.value.path().read_text())["markdown"] == "Slack water"
    assert tab.request.get("/trawline/download?collection=missing").status == 404
