"""The command that upgrades a data folder goes on to start an indexer, in another process."""

import subprocess
from contextlib import closing

from tests.deployment import TRAWLINE, environment
from tests.site import page
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_api.migration.run import migrate


def test_the_index_takes_another_writer_after_an_upgrade(serve, format_1, tmp_path):
    crawl = [TRAWLINE, "crawl", serve({"/": page("herring")}).url()]
    subprocess.run(crawl, env=environment(TRAWLINE_DATA=tmp_path, **format_1), check=True)
    settings = Settings(data=str(tmp_path))
    with closing(Stores(settings)) as command, closing(Stores(settings)) as indexer:
        migrate(command, lambda text: None)
        [collection_id] = command.index.documents.sizes()
        indexer.index.documents.delete_collection(collection_id)
        assert not command.index.documents.sizes()
