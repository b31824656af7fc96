import json
import shlex

import pytest

from xlfit.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, and give what it printed: parsed if that is JSON."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr()
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in command and not status else out + err

    return run


@pytest.fixture
def fit(run, tmp_path):
    """`xlfit fit` on a text, with every reading kept and none weighted."""

    def fit(text, options="--json", status=0):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return run(f"fit t.csv --outliers none --sigma none {options}", status)

    return fit
