"""The steps from format 1, in order."""

from trawline.storage.stores import Stores
from trawline_api.migration import documents, in_flight, jobs
from trawline_api.migration.changes import write_history
from trawline_api.migration.job_lists import list_jobs
from trawline_api.migration.run import Report
from trawline_api.sweeper.statistics import update_statistics


def take_steps(stores: Stores, report: Report) -> None:
    report("jobs")
    list_jobs(stores.catalog)
    runs = jobs.number_runs(stores)
    report("pages that were on their way")
    in_flight.index_entries(stores, runs)
    stores.index.documents.refresh()
    stores.index.ledger.refresh()
    in_flight.protect_displaced_pages(stores, runs)
    total, done = sum(stores.index.documents.sizes().values()), 0
    for collection in stores.catalog.collections.all().values():
        for count in documents.upgrade_collection(stores, collection.id, runs):
            done += count
            report(f"{min(done, total):,} of {total:,} pages")
        stores.index.documents.refresh()
        own = stores.catalog.jobs(collection.id)
        for number, record in enumerate(own, 1):
            report(f"job {number:,} of {len(own):,} in {collection.name}")
            jobs.upgrade_job(stores, collection, record)
        jobs.save_last_crawl(stores, own)
        write_history(stores, collection.id, own, report)
        report(f"the words of {collection.name}")
        update_statistics(stores, collection.id)
    jobs.upgrade_tasks(stores)
