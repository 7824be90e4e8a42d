import itertools
import os
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shelfread import geometry, layout
from shelfread.workers import Workers, cpu_quotas

boxes = st.lists(
    st.tuples(st.floats(-300, 300), st.floats(-300, 300), st.floats(1, 200), st.floats(1, 60), st.floats(-3, 3)),
    max_size=25,
).map(geometry.as_boxes)


@given(boxes, boxes)
def test_the_grid_finds_the_pairs_that_comparing_all_finds(first, second):
    a, b = geometry.bounds(first), geometry.bounds(second)
    expected = {
        (i, j)
        for i, j in itertools.product(range(len(a)), range(len(b)))
        if (a[i, :2] <= b[j, 2:]).all() and (b[j, :2] <= a[i, 2:]).all()
    }
    for few in (0, geometry.FEW_PAIRS):  # with the grid, and without
        with mock.patch.object(geometry, "FEW_PAIRS", few):
            assert sorted(zip(*geometry.near_pairs(first, second), strict=True)) == sorted(expected)


@given(boxes)
def test_corners_and_boxes_are_inverses(some):
    assert np.allclose(geometry.from_quads(geometry.corners(some)), some, atol=1e-6)


@given(boxes)
def test_suppression_leaves_no_overlap_and_keeps_the_best(some):
    kept = geometry.distinct(some, np.arange(len(some)), 0.3)
    i, j, shared = geometry.overlaps(some[kept])
    assert (geometry.share_of_union(shared, some[kept][i], some[kept][j]) < 0.301).all()
    assert not len(some) or len(some) - 1 in kept


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_components_agree_with_scipy(links):
    i, j = np.array(links, int).reshape(-1, 2).T
    expected = connected_components(coo_array((np.ones(len(i)), (i, j)), (20, 20)), directed=False)[1]
    assert geometry.members(geometry.components(20, (i, j))) == geometry.members(expected)


@given(boxes)
def test_reading_order_has_every_word_once(some):
    assert sorted(layout.order(some)) == list(range(len(some)))


def test_two_packs_are_read_one_after_the_other():
    some = geometry.as_boxes(
        [(400, 50, 80, 20, 0), (140, 50, 70, 20, 0), (60, 50, 70, 20, 0), (400, 80, 80, 20, 0), (90, 80, 90, 20, 0)]
    )
    assert layout.blocks(some) == [[[2, 1], [4]], [[0], [3]]]


@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}),
        ("3:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "75000", "cpu/a/cpu.cfs_period_us": "50000"}),
    ],
)
def test_a_containers_quota_is_found(tmp_path, listing, files):
    for name, text in (
        {"proc/self/cgroup": listing} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    ).items():
        Path(tmp_path, name).parent.mkdir(parents=True, exist_ok=True)
        Path(tmp_path, name).write_text(text + "\n")
    assert list(cpu_quotas(tmp_path)) == [1.5]


def test_nested_jobs_keep_their_order_and_do_not_block():
    workers = Workers(999)
    assert workers.threads <= os.cpu_count()
    assert list(workers.stream(lambda n: sum(workers.map(abs, range(n))), range(40))) == [
        n * (n - 1) // 2 for n in range(40)
    ]
