"""The indexer service: the only writer of documents, and the runner of sinks."""

from functools import partial

from trawline.runtime.worker import Worker
from trawline_indexer.sinks import sink_tasks
from trawline_indexer.stage import Store


def run(worker: Worker) -> None:
    worker.run(partial(worker.consume, "indexer", Store(worker)), *sink_tasks(worker))
