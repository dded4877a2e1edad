"""Each way to install, used from outside the checkout."""

import re
from pathlib import Path

import consumer_project
import pytest
from commands import BUILD, CLSAN, FAULTY, RUN_KERNEL, SOURCE, run, write

# What every Debian and Ubuntu has, since dpkg needs it, and the OpenCL loader.
BASE_SYSTEM = re.compile(r"(lib(c|m|gcc_s|stdc\+\+|z|lzma|bz2|zstd|OpenCL)|ld-linux.*)\.so")

pytestmark = pytest.mark.skipif("-fsanitize" in (BUILD / "CMakeCache.txt").read_text(), reason="a sanitizer build")


def package(folder, generator, pattern):
    run(folder, "cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder)
    (file,) = folder.glob(pattern)
    return file


def assert_works(prefix, folder):
    write(folder / "k.cl", FAULTY)
    command = prefix / "bin/clsan"
    text = run(folder, command, "--cache-size=0", RUN_KERNEL, "k.cl", status=66).stderr
    assert "1 of 1 launch instrumented" in text
    assert "run_kernel.c:" in text
    run(folder, command, "replay", "--cache-size=0", SOURCE / "tests/cli/released/capture", status=66)
    assert f" in {prefix}\n" in run(folder, command, "doctor").stdout
    for document in ("LICENSE", "NOTICE", "third-party/libdw-dev", "third-party/LGPL-3", "docs/ci.md"):
        assert (prefix / "share/doc/clsan" / document).read_text()


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(folder, "cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_an_installation_works_after_a_move(moved, tmp_path):
    assert_works(moved, tmp_path)


@pytest.mark.skipif(not (BUILD / "build.ninja").exists(), reason="it asks Ninja")
def test_the_target_that_scripts_run_builds_makes_all_that_is_installed(moved):
    def names_made_for(target):
        graph = run(BUILD, "ninja", "-t", "graph", target).stdout
        return {Path(file).name for file in re.findall(r'\[label="(.*?)"\]', graph)}

    installed_from_build = {file.name for file in moved.rglob("*") if file.is_file()} & names_made_for("all")
    assert {"clsan", "clsan.1", "libclsan.so"} <= installed_from_build <= names_made_for("clsan_product")


def test_the_cmake_package_adds_tests(moved, tmp_path):
    consumer_project.assert_tests_run_under_clsan(consumer_project.configure(tmp_path, f"-DCMAKE_PREFIX_PATH={moved}"))


def test_the_cmake_package_gives_the_header(moved, tmp_path):
    tree = consumer_project.configure(tmp_path, f"-DCMAKE_PREFIX_PATH={moved}")
    run(tree, "cmake", "--build", ".", "--target", "calls")
    run(tree, "./calls", status=1)
    run(tree, moved / "bin/clsan", "./calls")


def test_the_man_page_has_every_option(moved):
    page = run(moved, "groff", "-man", "-ww", "-Tascii", "-P-cbou", "share/man/man1/clsan.1")
    assert page.stderr == ""
    flags = re.findall(r"^\| `(--.*?)`", run(moved, CLSAN, "--help-markdown").stdout, re.MULTILINE)
    assert flags
    assert [flag for flag in flags if flag not in page.stdout] == []


def test_the_tarball_needs_only_the_base_system(tmp_path):
    run(tmp_path, "tar", "xf", package(tmp_path, "TGZ", "*.tar.gz"))
    (prefix,) = (path for path in tmp_path.glob("clsan-*") if path.is_dir())
    for program in [prefix / "bin/clsan", prefix / "lib/libclsan.so", *prefix.glob("libexec/clsan/*")]:
        for name, path in re.findall(r"(\S+) => (\S+)", run(tmp_path, "ldd", program).stdout):
            assert BASE_SYSTEM.match(name) or path.startswith(str(prefix)), f"{program} needs {name}"
    assert_works(prefix, tmp_path)


def test_the_deb_depends_on_the_systems_libraries(tmp_path):
    deb = package(tmp_path, "DEB", "*.deb")
    depends = run(tmp_path, "dpkg-deb", "--field", deb, "Depends").stdout
    assert "libdw1" in depends
    assert "ocl-icd-libopencl1 (>= 2.3)" in depends
    run(tmp_path, "dpkg-deb", "--extract", deb, "root")
    assert not list(tmp_path.glob("root/**/libdw.so*"))
    assert_works(tmp_path / "root/usr", tmp_path)
