import doctest
import re
import subprocess
import sys

from conftest import ROOT

import roa


def test_the_manual_runs_in_order():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)


def test_the_docstring_runs():
    assert doctest.testmod(roa)[:2] == (0, 3)


def test_the_stubs_match_the_compiled_module():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "roa._native"], check=True)
