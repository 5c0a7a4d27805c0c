"""The program's entry point, also for `python -m steadygate`."""

import gc
from typing import NoReturn


def run() -> NoReturn:
    # Collecting among the objects of the imports, now and at exit, would take a tenth of a run.
    gc.set_threshold(50_000)
    from steadygate.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
