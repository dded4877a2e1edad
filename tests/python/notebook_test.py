"""Cells in a real ipykernel."""

import json
import re

import pytest

# Prints what appeared on standard error under each cell.
CLIENT = """
import json, os, subprocess, sys
from jupyter_client.manager import start_new_kernel

del os.environ["PYTEST_CURRENT_TEST"]  # With it, ipykernel would leave descriptor 2 alone.
os.environ["IPYTHONDIR"] = os.environ["JUPYTER_DATA_DIR"] = os.getcwd()
subprocess.run([sys.executable, "-m", "ipykernel", "install", "--user", "--name=own"], check=True)
manager, client = start_new_kernel(kernel_name="own")
shown = []
def keep(message):
    if message["content"].get("name") == "stderr":
        shown[-1] += message["content"]["text"]
    if message["msg_type"] == "error":
        shown[-1] += "raised " + message["content"]["evalue"]
try:
    for cell in json.load(sys.stdin):
        shown.append("")
        client.execute_interactive(cell, output_hook=keep, timeout=300, stop_on_error=False)
finally:
    client.stop_channels()
    manager.shutdown_kernel()
print(json.dumps(shown))
"""

FAULTY = "cells = zeros(10)\nfill(queue, (11,), None, cells.data);"


@pytest.mark.parametrize(
    ("command", "first"),
    [([], "import clsan; clsan.enable()"), (["-m", "clsan", "--error-exitcode=0"], "import clsan")],
)
def test_a_cell_shows_its_findings_each_time_that_it_runs(script, command, first):
    cells = [first, "from rig import *", FAULTY, "fill_ten(10)", FAULTY, first, "with clsan.checked(): fill_ten(11)"]
    cells += ["def overflow():\n  fill(queue, (12,), None, cells.data)", "pass\noverflow()"]
    shown = json.loads(script(CLIENT, *command, stdin=json.dumps(cells)).stdout.splitlines()[-1])
    assert [text.count("[oob-write]") for text in shown] == [0, 0, 1, 0, 1, 0, 1, 0, 1], shown
    for number in (3, 5):
        assert f"In[{number}], line 2:  fill(queue, (11,), None, cells.data);" in shown[number - 1]
        assert f"in scope In[{number}]\n" in shown[number - 1]
    assert shown[6].startswith("raised ")
    assert "in scope In[7] > In[7]:1\n" in shown[6]
    assert re.search(r"In\[8\], line 2:  fill.*\n +<module>  In\[9\], line 2:  overflow", shown[8])
