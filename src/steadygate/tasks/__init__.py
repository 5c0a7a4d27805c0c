"""The tasks by name. Code outside this package asks a `Task`, and never which task it is."""

from importlib import import_module

from steadygate.core.options import TASK_FOLDERS
from steadygate.tasks.task import Task

TASKS: dict[str, Task] = {
    name: getattr(import_module(f"{__name__}.{folder}"), name.upper())
    for name, folder in TASK_FOLDERS.items()
}
