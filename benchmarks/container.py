"""One command inside the image and outside it. Needs root, buildah, and `speed.py` run first."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import FOLDER, gate, print_header, print_row, race, time_call
from speed import MODELS, SCORES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from image import Image

JOBS = {
    "A in the image": MODELS,
    "A with PDF": f"{MODELS} --format html,pdf",
    "B in the image": f"{SCORES} scores.csv",
    "B with 5 slices": f"{SCORES} scores.csv --slice region",
}


def run_inside(image, line):
    done = image.run(["check", *line.split()], {})
    if done.returncode not in {0, 1}:
        sys.exit(done.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as store, tempfile.TemporaryDirectory() as workspace:
        image = Image(Path(store))
        for name in ("new.joblib", "old.joblib", "features.csv", "scores.csv"):
            shutil.copy(FOLDER / name, workspace)
        os.chdir(workspace)
        Path().chmod(0o755)
        print(f"The image holds {image.measure_bytes() / 1e6:.0f} MB.\n")
        print_header()
        for job, line in JOBS.items():
            print_row(
                job,
                time_call(partial(run_inside, image, line), 3),
                "outside it",
                *race([gate(line)], 3),
            )
