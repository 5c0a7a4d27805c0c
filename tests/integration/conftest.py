import os
import sys
from pathlib import Path

import pytest

from kit import ROOT


@pytest.fixture(autouse=True)
def _tools_on_the_path(monkeypatch):
    folders = [ROOT / "build/tools/bin", Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
