import json
import os
import subprocess
from pathlib import Path

import pytest
from plant import PROBLEM, simulate

import roa

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command():
    """Runs the `roa` program, which `cargo build --release` makes, and returns its output."""
    program = Path(os.environ.get("ROA", ROOT / "target/release/roa")).absolute()

    def run(*arguments):
        words = [program, *map(str, arguments)]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture(scope="session")
def learned():
    """The result of the plant's job when nothing disturbs it."""
    return roa.learn(PROBLEM, simulator=simulate)


@pytest.fixture(scope="session")
def same():
    def stored(model):
        return json.loads((getattr(model, "folder", model) / "model.json").read_text())

    return lambda first, second: stored(first) == stored(second)
