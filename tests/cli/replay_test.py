"""`clsan replay` on a stored capture, whole and damaged.

Never edit released/capture: it shows that version 1 of the format still opens. Its kernel reads every sort of argument
and writes out of bounds at the sum of what it found.
"""

import json
import shutil

import numpy as np
import pytest
from commands import CLSAN, SOURCE, records, run

STORED = SOURCE / "tests/cli/released/capture"


@pytest.fixture
def capture(tmp_path):
    return shutil.copytree(STORED, tmp_path / "a capture")


def edit(capture, place, value):
    manifest = json.loads((capture / "manifest.json").read_text())
    *outer, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    holder = manifest
    for key in outer:
        holder = holder[key]
    holder[last] = value
    (capture / "manifest.json").write_text(json.dumps(manifest))


def findings(capture, *flags):
    log = capture.parent / "log"
    run(capture.parent, CLSAN, "replay", capture, f"--json={log}", *flags, status=66)
    return [(each["kind"], each["arg_name"], each["offset"]) for each in records(log, "finding")]


def refusal(capture):
    return run(capture.parent, CLSAN, "replay", capture, status=2).stderr


WRITE = ("oob-write", "out", 4 * 654321)


def test_the_stored_capture_gives_its_findings(capture):
    assert findings(capture) == [("uninit-read", "fresh", 4), WRITE]
    assert findings(capture, "--mode=precise") == [WRITE]


def test_numpy_reads_and_changes_the_data(capture):
    manifest = json.loads((capture / "manifest.json").read_text())
    (argument,) = (each for each in manifest["arguments"] if each["name"] == "part")
    path = capture / manifest["blocks"][manifest["objects"][argument["object"]]["block"]]["data"]
    values = np.fromfile(path, argument["fields"][0]["scalar"])
    assert values.tolist() == [20, 21]
    (values + 1).tofile(path)
    assert findings(capture, "--mode=precise") == [("oob-write", "out", 4 * 654322)]


def test_a_manifest_as_an_editor_saves_it_and_with_later_fields(capture):
    edit(capture, "added_later", {"x": [1]})
    text = json.dumps(json.loads((capture / "manifest.json").read_text()), indent=1)
    (capture / "manifest.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert WRITE in findings(capture)


@pytest.mark.parametrize(
    ("place", "value", "complaint"),
    [
        ("version", 2, "it has version 2, and this clsan reads up to version 1"),
        ("format", "other", "its format is not clsan-capture"),
        ("kernel", 3, "kernel is not text"),
        ("global_size", [], "global_size needs 1 to 3 numbers"),
        ("global_size", [-1], "global_size[0] is not a whole number"),
        ("local_size", [1, 1], "differ in their dimensions"),
        ("arguments.0.kind", "pipe", "arguments[0].kind is not one of"),
        ("arguments.0.object", 99, "argument 0 names no object"),
        ("arguments.0.fields.0.offset", 2, "does not lie in its element"),
        ("objects.0.size", 2**64 - 1, "object 0 does not lie in the data"),
        ("blocks.0.data_offset", 2**64 - 1, "the data of block 0 does not lie in it"),
        ("blocks.0.data", "../outside", "leaves the capture's folder"),
        ("blocks.0.data", "files/../../outside", "leaves the capture's folder"),
        ("blocks.0.data", "absent.bin", "'absent.bin' is missing"),
        ("program.units.0.source", "/outside.cl", "leaves the capture's folder"),
        ("program.units.0.include_folders", [".."], "leaves the capture's folder"),
        ("program.units.0.include_folders", ['x" -I ".'], "has a quote"),
        ("program.units.0.options", "-I..", "belongs in include_folders"),
        ("program.units.0.options", "--include-directory=..", "belongs in include_folders"),
    ],
)
def test_a_wrong_manifest_is_refused(capture, place, value, complaint):
    edit(capture, place, value)
    assert complaint in refusal(capture)


def test_a_kernel_with_other_parameters_fails(capture):
    edit(capture, "arguments", [])
    assert "the manifest has 0" in run(capture.parent, CLSAN, "replay", capture, status=1).stderr


@pytest.mark.parametrize(
    ("name", "damage", "complaint"),
    [
        ("manifest.json", lambda data: data[:100], "it is cut off"),
        ("manifest.json", lambda _: b"[" * 100_000, "nested too deeply"),
        ("block0.bin", lambda data: data[:-1], "'block0.bin' has 3 bytes, and should have 4"),
    ],
)
def test_a_damaged_file_is_refused(capture, name, damage, complaint):
    (capture / name).write_bytes(damage((capture / name).read_bytes()))
    assert complaint in refusal(capture)


@pytest.mark.parametrize("name", ["block0.bin", "manifest.json", "files"])
def test_a_link_may_not_leave_the_folder(capture, name):
    (capture / name).rename(capture.parent / "outside")
    (capture / name).symlink_to("../outside")
    assert f"the link '{name}' leaves the capture's folder" in refusal(capture)


def test_a_refusal_leaves_the_logs_alone(capture):
    (capture / "manifest.json").unlink()
    log = capture.parent / "log"
    log.write_text("earlier")
    run(capture.parent, CLSAN, f"--json={log}", "replay", capture, status=2)
    assert log.read_text() == "earlier"


def test_mistakes_on_the_command_line_are_explained(capture):
    def complaint(*words):
        return run(capture.parent, CLSAN, *words, status=2).stderr

    assert "name one of them, such as './a capture'" in complaint("replay", ".")
    assert "name one capture" in complaint("replay")
    assert "no device matches 'abacus'; the devices are" in complaint("replay", "--device=abacus", capture)
    assert "cannot write 'none/launch.c'" in complaint("replay", "--write-c=none/launch.c", capture)
    assert "needs 'capture'" in complaint("--capture-launches=blur", "true")
