"""The image, built with buildah on a local Debian base and run as GitHub runs it."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from kit import ROOT

RUNNER = 1001
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
TRUST = f"--volume={CERTIFICATES}:{CERTIFICATES}:ro"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Image:
    def __init__(self, folder):
        settings = folder / "storage.conf"
        settings.write_text(
            f'[storage]\ndriver="vfs"\ngraphroot="{folder}/store"\nrunroot="{folder}/run"\n'
        )
        self.variables = {"PATH": os.environ["PATH"], "CONTAINERS_STORAGE_CONF": str(settings)}
        base = self.buildah("from", "scratch")
        self.buildah("add", "--quiet", base, make_base())
        self.buildah("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", base)
        self.buildah("commit", "--quiet", "--rm", base, "localhost/base")
        options = ["--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base", TRUST]
        self.buildah("bud", *options, "--tag=localhost/gate", ROOT)
        self.container = self.buildah("from", "--pull-never", "localhost/gate")
        self.config = json.loads(self.buildah("inspect", self.container))["OCIv1"]["config"]

    def buildah(self, *arguments):
        done = subprocess.run(
            ["buildah", *arguments], env=self.variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def measure_bytes(self):
        command = ["du", "--summarize", "--bytes", self.buildah("mount", self.container)]
        return int(subprocess.check_output(command).split()[0])

    def run(self, arguments, variables):
        subprocess.run(["chown", "-R", f"{RUNNER}:{RUNNER}", "."], check=True)
        mounts = [
            TRUST,
            f"--volume={Path.cwd()}:/github/workspace",
            "--workingdir=/github/workspace",
        ]
        settings = [f"--env={name}={value}" for name, value in variables.items()]
        command = ["buildah", "run", "--isolation=chroot", *mounts, *settings, self.container, "--"]
        return subprocess.run(
            [*command, *self.config["Entrypoint"], *arguments],
            env=self.variables,
            capture_output=True,
            text=True,
            check=False,
        )

    def act(self, forge, **inputs):
        Path("event.json").write_text('{"pull_request": {"number": 7}}')
        for name in ("output", "summary"):
            Path(name).write_text("")
        Path.cwd().chmod(0o755)
        variables = forge.github_variables("/github/workspace") | {"HOME": "/github/home"}
        given = (
            dict.fromkeys(ACTION["inputs"], "") | {"token": variables.pop("GITHUB_TOKEN")} | inputs
        )
        return self.run(
            ACTION["runs"]["args"],
            variables | {f"INPUT_{name.upper()}": value for name, value in given.items()},
        )


def make_base():
    archive = ROOT / "build/base.tar"
    if not archive.exists():
        packages = "--include=python3,python3-venv,python-is-python3,ca-certificates"
        sources = "/etc/apt/sources.list.d/debian.sources"
        draft = archive.with_name("draft.tar")
        subprocess.run(
            ["mmdebstrap", "--quiet", "--variant=apt", packages, "bookworm", draft, sources],
            check=True,
        )
        draft.rename(archive)
    return archive
