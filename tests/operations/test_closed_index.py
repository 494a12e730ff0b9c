from tests.deployment import wait_until
from tests.operations.helpers import opensearch, star


def test_a_closed_index_is_named_everywhere_and_only_delays_a_job(own_cluster, serve, tmp_path):
    site, client = serve(star(4)), own_cluster.client
    earlier = ("--collection", own_cluster.crawl(site.url("/p0")).collection)
    with opensearch(own_cluster) as (server, index):
        cause = f"{index} is closed"
        server.indices.close(index=index)
        try:
            job = own_cluster.submit(site.url())
            wait_until(lambda: cause in str(client.status(job.id).waiting), "the job's reason")
            export = ("export", *earlier, "-o", tmp_path / "pages.jsonl")
            for command in (["doctor"], ["search", "herring", *earlier], export):
                result = own_cluster.cli(*command)
                assert result.returncode == 1
                assert cause in result.stdout + result.stderr
            assert cause in own_cluster.log()
        finally:
            server.indices.open(index=index)
    assert own_cluster.finish(job).outcomes(site) == dict.fromkeys(site.routes, "indexed")
    wait_until(lambda: all(check.ok for check in client.system().checks), "doctor to pass")
