"""Pools, views, types and host arrays. One process runs each of pyopencl_cases.py in a scope of its own."""

import json
from pathlib import Path

import pytest
from commands import write

FOUND = {
    "pool_rounding": "error oob-write",
    "svm_pool_rounding": "error oob-write",
    "smaller_block_again": "error oob-write",
    "rounding_after_a_copy": "error oob-write",
    "recycled_block": "error uninit-read",
    "recycled_svm_block": "error uninit-read",
    "row": "warning oob-write",
    "row_and_beyond": "error oob-write",
    "svm_row": "warning oob-write",
    "row_through_set_args": "warning oob-write",
    "elementwise_past_the_end": "warning oob-read",
    "elementwise_before_the_start": "warning oob-read",
    "reduction": "warning oob-read",
    "scan": "warning oob-read",
    "doubles_for_floats": "warning data-type",
    "elementwise_doubles": "warning data-type",
    "short_rectangle": "warning transfer-bounds",
    "short_image": "warning transfer-bounds",
}
CORRECT = ["whole_array_beside_a_view", "whole_block", "algorithms", "other_types"]


@pytest.fixture(scope="module")
def found(python_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    cases = Path(__file__).with_name("pyopencl_cases.py")
    write(folder / "known", "# A barrier of PyOpenCL's lacks a fence.\nkind=data-race kernel=scan_lev1\n")
    command = ("-m", "clsan", "--mode=deep", "--suppressions=known", cases, json.dumps([list(FOUND), CORRECT]))
    return json.loads(python_in(folder, *command, status=66, env={"PYTHONPATH": folder}).stdout)


@pytest.mark.parametrize("name", FOUND)
def test_the_slip_is_found_and_its_correction_is_clean(found, name):
    assert found[name] == [[], [FOUND[name]]]


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_program_draws_nothing(found, name):
    assert found[name] == [[]]
