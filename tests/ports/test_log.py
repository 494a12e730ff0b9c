import random
from contextlib import closing

from tests.deployment import wait_until
from trawline.storage.ports.log import Message, Topic


def take(consumer, count):
    records = []
    wait_until(
        lambda: records.extend(consumer.poll(count - len(records), 0.1)) or len(records) == count
    )
    return records


def test_a_key_keeps_its_partition_and_order(stores, name):
    messages = [Message(Topic.PAGES, f"{name}{n % 5}".encode(), b"%d" % n) for n in range(50)]
    positions = stores.log.publish(messages)
    for key in range(5):
        own = positions[key::5]
        assert len({partition for partition, _ in own}) == 1
        assert own == sorted(set(own))


def test_records_can_be_read_back_by_position(stores, name):
    values = [random.Random(n).randbytes(n % 70) for n in range(600)]
    positions = stores.log.publish([Message(Topic.PAGES, name.encode(), v) for v in values])
    partition, wanted = positions[0][0], [599, 3, 4, 250]
    beyond = positions[-1][1] + 1000
    records = stores.log.read(Topic.PAGES, partition, [beyond, *(positions[n][1] for n in wanted)])
    assert [record.value for record in records] == [values[n] for n in sorted(wanted)]
    assert stores.log.bounds(Topic.PAGES)[partition].stop == positions[-1][1] + 1


def test_a_large_page_and_a_deletion_are_carried(stores, name):
    body = random.Random(1).randbytes(12 << 20)
    key = name.encode()
    positions = stores.log.publish(
        [Message(Topic.PAGES, key, body), Message(Topic.PAGES, key, None)]
    )
    records = stores.log.read(Topic.PAGES, positions[0][0], [offset for _, offset in positions])
    assert [record.value for record in records] == [body, None]


def test_only_what_was_not_committed_is_delivered_again(stores):
    log = stores.log
    [(partition, _), *_] = log.publish([Message(Topic.INDEX, b"k", b"%d" % n) for n in range(6)])
    with closing(log.consumer("indexer")) as first:
        first.commit(take(first, 4))
        assert [record.value for record in take(first, 2)] == [b"4", b"5"]
        assert partition in first.partitions()
    assert log.bounds(Topic.INDEX)[partition].stop - log.consumed(Topic.INDEX)[partition] == 2
    log.trim()
    assert len(log.bounds(Topic.INDEX)[partition]) == 2
    with closing(log.consumer("indexer")) as second:
        assert [record.value for record in take(second, 2)] == [b"4", b"5"]
        assert second.poll(10, 0.05) == []


def test_compaction_keeps_the_newest_record_of_a_key(stores, name):
    key = name.encode()
    positions = stores.log.publish([Message(Topic.DEAD, key, value) for value in (b"old", b"new")])
    stores.log.compact(Topic.DEAD, key)
    assert [r.value for r in stores.log.read(Topic.DEAD, 0, [positions[1][1]])] == [b"new"]


def test_a_message_can_name_its_partition(stores, name):
    count = stores.log.partition_count(Topic.CHANGES)
    assert (
        count == len(stores.log.bounds(Topic.CHANGES)) == (3 if stores.settings.is_cluster else 1)
    )
    messages = [Message(Topic.CHANGES, name.encode(), b"", n) for n in range(count)]
    assert [partition for partition, _ in stores.log.publish(messages)] == list(range(count))


def test_a_scan_gives_a_prefix_within_a_span_in_order(stores, name):
    prefix = name.encode()
    keys = [b"%b%d" % (prefix if n % 3 else b"other", n) for n in range(1200)]
    positions = stores.log.publish([Message(Topic.CHANGES, key, key, 0) for key in keys])
    first, end = positions[0][1], positions[-1][1] + 1

    def scan(start, stop, prefix=prefix):
        return [r.key for r in stores.log.scan(Topic.CHANGES, 0, range(start, stop), prefix)]

    assert scan(0, end + 10**12) == [key for key in keys if key.startswith(prefix)]
    assert scan(first + 1, first + 5) == [keys[1], keys[2], keys[4]]
    assert scan(first, first + 4, b"") == keys[:4]
    assert scan(first, first) == scan(end, end + 5) == scan(end + 5, end + 9) == []
