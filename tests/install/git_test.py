"""A project that fetches the committed clsan by its git URL."""

import json
import os

import consumer_project
import pytest
from commands import SOURCE, run

pytestmark = pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="not a git checkout")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("git")
    run(folder, "git", "init", "--bare", "--initial-branch=main", "clsan.git")
    run(folder, "git", "-C", "clsan.git", "fetch", "--update-shallow", SOURCE, "HEAD:main")
    return consumer_project.configure(folder, f"-DCLSAN_GIT_URL=file://{folder}/clsan.git")


def test_it_configures_and_leaves_the_project_alone(tree):
    run(tree, "cmake", "--build", ".", "--target", "clsan_config")
    tests = json.loads(run(tree, "ctest", "--show-only=json-v1").stdout)["tests"]
    assert [test["name"] for test in tests] == ["correct", "faulty", "words"]
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tree / "CMakeCache.txt").read_text()
    assert not (tree / "CPackConfig.cmake").exists()


@pytest.mark.skipif("CLSAN_TEST_FULL_BUILD" not in os.environ, reason="set CLSAN_TEST_FULL_BUILD=1 to compile it all")
def test_it_builds_and_checks_the_project(tree):
    run(tree, "cmake", "--build", ".", "--parallel", str(os.cpu_count()), timeout=3000)
    consumer_project.assert_tests_run_under_clsan(tree)
