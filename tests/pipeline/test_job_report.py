"""How a job is told, also when it comes from a newer version."""

import re
from pathlib import Path

import pytest

from trawline import Client
from trawline.crawl.options import DEFAULTS, OPTIONS
from trawline.errors import InvalidInput
from trawline.rpc.json_format import to_plain
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, CrawlOptions, Job, UrlRecord
from trawline.v1.pipeline_pb2 import Row
from trawline_cli.following import exit_status
from trawline_cli.job_report import print_job
from trawline_cli.wiring import handlers_for


def test_an_incomplete_job_names_its_problems_and_what_is_held_back(capsys):
    job = Job(id="j", state=Job.FINISHED, verdict=Job.INCOMPLETE, problems=["nothing was kept"])
    job.changes.held_back = 1
    print_job(job, as_json=False)
    shown = capsys.readouterr().out
    for expected in (
        ": incomplete",
        "Nothing was kept.",
        "trawline held j",
    ):
        assert expected in shown
    assert exit_status(job) == 3


def test_a_waiting_job_says_why(capsys):
    print_job(Job(state=Job.RUNNING, waiting="a.test is down\x1b[2J"), as_json=False)
    assert "Waiting: a.test is down\ufffd[2J" in capsys.readouterr().out


def test_unknown_reasons_and_enum_values_are_shown_as_they_are(capsys):
    job = Job(state=77, verdict=78, error="it failed")
    job.reasons.add(outcome=FAILED, reason="from_the_future", count=1)
    job.reasons.add(outcome=79, reason="dns", count=1)
    print_job(job, as_json=False)
    shown = capsys.readouterr().out
    assert all(part in shown for part in (": 77", "failed: from_the_future", "79: the host"))
    assert (to_plain(job)["state"], to_plain(job)["reasons"][1]["outcome"]) == (77, 79)
    assert exit_status(job) == 1


@pytest.mark.parametrize("name", CrawlOptions.DESCRIPTOR.fields_by_name)
def test_each_crawl_option_is_in_the_table_with_the_default_that_the_proto_gives(name):
    proto = (Path(__file__).parents[2] / "proto/trawline/v1/crawl.proto").read_text()
    stated = re.search(rf"Default ([\d,]+)( MiB)?\.\n *\w+ {name} =", proto)
    assert name in OPTIONS
    if OPTIONS[name].range:
        number = stated and int(stated[1].replace(",", "")) << (20 if stated[2] else 0)
        assert DEFAULTS.get(name) == number


def test_an_unknown_reason_can_be_listed_and_explained(tmp_path):
    stores, url = Stores(Settings(data=str(tmp_path))), "http://127.0.0.1:1/"
    client = Client(handlers_for(stores))
    job = client.submit(url).job
    record = UrlRecord(url=url, outcome=FAILED, reason="from_the_future")
    stores.index.ledger.add([Row(job_id=job.id, record=record)])
    assert list(client.urls(job.id, reason="from_the_future")) == [record]
    assert client.explain(url).summary == "Failed: from_the_future."
    with pytest.raises(InvalidInput, match="unknown reason 'http_eror'"):
        list(client.urls(job.id, reason="http_eror"))
