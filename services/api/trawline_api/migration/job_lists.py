"""Makes the lists through which past jobs are found, from the jobs' records."""

from trawline.storage.catalog import Catalog
from trawline_api.schedules.pruned_jobs import list_pruned


def list_jobs(catalog: Catalog) -> None:
    """Safe to repeat, and in several processes at once."""
    for ended in catalog.ended_jobs.all().values():
        catalog.ended_jobs.add_to_lists(ended)
    for collection_id, pruned in catalog.pruned_jobs.all().items():
        list_pruned(catalog, collection_id, pruned.jobs)
