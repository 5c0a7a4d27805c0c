"""Points the Docker action at a published image. A release runs this before it is tagged."""

import re
import sys
from pathlib import Path

BUILT = "  image: Dockerfile\n"


def pin_image(action, image):
    if not re.fullmatch(r"[\w./-]+@sha256:[0-9a-f]{64}", image):
        sys.exit(f"{image} is not an image with its digest, as in ghcr.io/owner/name@sha256:...")
    if BUILT not in action:
        sys.exit("The action is pinned already. Release from a branch, and not from a tag.")
    return action.replace(BUILT, f"  image: docker://{image}\n")


if __name__ == "__main__":
    path = Path("action.yml")
    path.write_text(pin_image(path.read_text("utf-8"), sys.argv[1]), "utf-8")
