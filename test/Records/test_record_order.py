"""Epochs, readers, shards, shuffling and batches."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from record_files import example, read, write

import graft
from graft import records

COUNTS = [700, 0, 1, 450, 849]
ALL = list(range(sum(COUNTS)))
IDS = {"id": records.Fixed("int64")}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Uneven shards of each compression. The larger ones take several blocks."""
    folder, ids = tmp_path_factory.mktemp("shards"), iter(ALL)
    for index, count in enumerate(COUNTS):
        payloads = [example(id=n, filler=bytes(n)) for n in itertools.islice(ids, count)]
        write(folder / f"data-0000{index}-of-00005", payloads, ["", "GZIP", "ZLIB"][index % 3])
    return str(folder / "data@5")


def read_ids(files, batch_size=64, **options):
    batches = records.read_batches(files, IDS, batch_size, **options)
    return [each for batch in batches for each in batch["id"].tolist()]


def test_one_reader_keeps_the_order_of_the_files(files):
    assert read_ids(files, threads=4) == ALL


@pytest.mark.parametrize("shuffle", [0, 1, 100, 5000])
@pytest.mark.parametrize(("readers", "threads"), [(1, 1), (2, 1), (3, 3), (9, 8)])
def test_each_epoch_has_each_record_once(files, readers, threads, shuffle):
    options = {"readers": readers, "threads": threads, "shuffle": shuffle}
    batches = list(records.read_batches(files, IDS, 96, epochs=3, **options))
    epochs = [list(group) for _, group in itertools.groupby(batches, lambda batch: batch.epoch)]
    assert [epoch[0].epoch for epoch in epochs] == [0, 1, 2]
    for epoch in epochs:
        assert [batch.size for batch in epoch] == [96] * 20 + [80]
        assert sorted(np.concatenate([batch["id"] for batch in epoch])) == ALL


def test_readers_take_turns_as_in_tensorflow():
    names = [str(write(name, [name.encode() + b"%d" % n for n in range(4)])) for name in "abcd"]
    expected = tf.data.TFRecordDataset(names, num_parallel_reads=2).as_numpy_iterator()
    assert read(names, readers=2) == list(expected)


def test_the_seed_alone_decides_the_shuffle(files):
    options = {"shuffle": 300, "readers": 2, "epochs": 2}
    order = read_ids(files, seed=7, threads=1, **options)
    assert order == read_ids(files, batch_size=7, seed=7, threads=5, **options)
    assert order[: len(ALL)] != order[len(ALL) :]
    assert order != read_ids(files, seed=8, **options)
    assert read_ids(files, **options) != read_ids(files, **options)


def test_a_full_shuffle_makes_all_orders_alike():
    write("data", [example(id=number) for number in range(3)])
    orders = np.reshape(read_ids("data", shuffle=3, seed=0, epochs=3000), (-1, 3))
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 6 and 420 < counts.min() <= counts.max() < 580


@pytest.mark.parametrize("count", [2, 5, 7], ids=["files", "one-each", "records"])
def test_workers_share_the_records(files, count):
    shares = [read_ids(files, shard=(n, count), shuffle=50, readers=2) for n in range(count)]
    assert sorted(itertools.chain(*shares)) == ALL
    if count > len(COUNTS):
        assert np.ptp(list(map(len, shares))) <= len(COUNTS)


def test_keys_follow_their_records(files):
    by_key = dict(records.read(files))
    for batch in records.read_batches(files, IDS, 500, shuffle=100, readers=3):
        expected = records.parse([by_key.pop(key) for key in batch.record_keys], IDS)
        assert expected["id"].tolist() == batch["id"].tolist()
    assert not by_key


def test_the_short_batch_may_be_dropped(files):
    assert read_ids(files, 600, drop_remainder=True, epochs=2) == ALL[:1800] * 2
    assert read_ids(files, 500, drop_remainder=True) == ALL


def test_endless_epochs_end_only_when_they_are_empty(files):
    with records.read_batches(files, IDS, 5000, epochs=None) as reader:
        assert [batch.epoch for batch in itertools.islice(reader, 4)] == [0, 1, 2, 3]
    assert list(reader) == []
    assert read_ids(files, 5000, epochs=None, drop_remainder=True) == []
    assert read(write("empty", []), epochs=None) == []
    assert read_ids(write("malformed", [b"\xff"] * 3), epochs=None, skip_damaged=True) == []


def test_a_pipe_gives_only_one_epoch():
    os.mkfifo("pipe")
    with pytest.raises(graft.Error, match="'pipe' is a pipe, which gives only one epoch"):
        records.read("pipe", epochs=2)


def test_closing_ends_a_search_for_a_sound_record():
    with records.read("/dev/zero", skip_damaged=True) as reader:
        time.sleep(0.05)
    assert list(reader) == []


def test_threads_may_share_a_reader(files):
    batches, singles = records.read_batches(files, IDS, 3), records.read(files)
    with ThreadPoolExecutor(4) as pool:
        ids = pool.map(lambda _: [n for batch in batches for n in batch["id"]], range(4))
        assert sorted(itertools.chain(*ids)) == ALL
        keys = pool.map(lambda _: [record.key for record in singles], range(4))
        assert sorted(itertools.chain(*keys)) == [record.key for record in records.read(files)]


def test_dropping_a_reader_closes_its_files_but_not_its_batches(files):
    reader = records.read_batches(files, IDS, 1, readers=3, threads=3, epochs=None)
    batch = next(reader)
    del reader
    open_files = [os.path.realpath(entry) for entry in os.scandir("/proc/self/fd")]
    assert not set(open_files) & set(records.find_files(files))
    assert batch["id"].tolist() == [0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_told_to_start_its_own_reader(files):
    reader = records.read(files)
    if (child := os.fork()) == 0:
        status = 1
        try:
            next(reader)
        except graft.Error as error:
            status = int("forked" not in str(error) or read_ids(files) != ALL)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"epochs": 0}, "epochs must be at least 1"),
        ({"readers": 1.5}, "readers must be a whole number"),
        ({"shuffle": True}, "shuffle is the number of records"),
        ({"shard": (2, 2)}, "there is no shard 2 of 2"),
    ],
)
def test_bad_options_are_named(files, options, message):
    with pytest.raises(graft.Error, match=message):
        read_ids(files, **options)
