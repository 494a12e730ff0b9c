"""Short cuts for tests of link reports."""

from tests.site import Reply
from trawline.v1.api_pb2 import ListLinkProblemsRequest

PICTURE = Reply(b"\x89PNG", type="image/png")


def css(text):
    return Reply(text, type="text/css")


def run_check(deployment, *urls, **options):
    job = deployment.client.submit_check(*urls, **({"rate": "max", "connections": 8} | options)).job
    return deployment.finish(job).job


def problems(deployment, job, site, /, state="broken", **filters):
    """By URL, which is only the target for this site's."""
    found = deployment.client.link_problems(job.id, state, **filters)
    return {problem.url.removeprefix(site.origin): problem for problem in found}


def codes(found):
    return {url: problem.problem for url, problem in found.items()}


def places(problem, site):
    pages = (page.removeprefix(site.origin) for page in problem.pages)
    return dict(zip(pages, problem.texts, strict=True))


def not_checked(deployment, job):
    response = deployment.client.calls.ListLinkProblems(ListLinkProblemsRequest(job_id=job.id))
    return " ".join(response.not_checked)
