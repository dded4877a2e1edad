"""What a language's runtime does with OpenCL is kept apart from what its user does."""

from commands import BUILD, CLSAN, records, run


def test_a_sycl_programs_only_leak_is_its_memory_and_the_stack_begins_in_its_own_code(tmp_path):
    run(tmp_path, CLSAN, "--json=log", BUILD / "tests/cli/uses_fake_sycl")
    (leak,) = records(tmp_path / "log", "finding")
    assert (leak["kind"], leak["leaked_bytes"]) == ("leak", 400)
    assert [frame["function"] for frame in leak["stacks"][0]["frames"]] == ["main"]
