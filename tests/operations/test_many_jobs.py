import resource
from contextlib import ExitStack, contextmanager

from tests.deployment import Deployment


@contextmanager
def open_files_limited_to(count):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_a_hundred_jobs_at_once_finish_with_the_few_open_files_that_macos_allows(tmp_path, held):
    with ExitStack() as stack:
        with open_files_limited_to(256):
            deployment = stack.enter_context(Deployment(tmp_path))
        jobs = [deployment.submit(held.url("/p19"), depth=1) for _ in range(100)]
        held.gate.set()
        assert [deployment.finish(job).job.counts.indexed for job in jobs] == [1] * 100
        assert "unable to open" not in deployment.log()
