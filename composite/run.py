"""Runs the gate from an environment of its own, so that the job's packages stay as they are."""

import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECRETS = ("INPUT_TOKEN", "STEADYGATE_ALERT")
START = "import sys; sys.path.insert(0, sys.argv.pop(1)); from steadygate.cli import main; main()"


def give_up(message):
    print(f"::error title=Steadygate::{message}")
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        outputs.write("verdict=error\n")
    sys.exit(2)


def prepare():
    """Return the gate's interpreter. Later steps of the job reuse it."""
    import tomllib

    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    key = hashlib.sha256(repr((sys.executable, needs)).encode()).hexdigest()[:12]
    home = Path(os.environ.get("RUNNER_TEMP") or tempfile.mkdtemp(), f"steadygate-{key}")
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (home / "ready").exists():
        venv.create(home, clear=True, with_pip=True, symlinks=os.name != "nt")
        # Compiling every module would take longer than the gate's run.
        install = [python, "-I", "-m", "pip", "install", "--quiet", "--no-compile", *needs]
        subprocess.run(
            install,
            check=True,
            env={name: value for name, value in os.environ.items() if name not in SECRETS},
        )
        (home / "ready").touch()
    return python


def main():
    if sys.hexversion < 0x030B0000:
        give_up(
            "The gate needs Python 3.11 or later on the PATH. Set one up before this step, and "
            "name the models' own interpreter with the `python` input."
        )
    try:
        python = prepare()
    except (OSError, subprocess.CalledProcessError):
        give_up("The gate's packages could not be installed; see the log above.")
    variables = os.environ | {"STEADYGATE_PYTHON": sys.executable, "STEADYGATE_INSTALL_EXTRAS": "1"}
    code = subprocess.run(
        [python, "-I", "-c", START, ROOT / "src", "ci"], env=variables, check=False
    ).returncode
    sys.exit(code if code >= 0 else 2)


if __name__ == "__main__":
    main()
