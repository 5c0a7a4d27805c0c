"""Runs fits on an existing Dask cluster, whose workers need not have Steadygate."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from .faults import ModelError, describe, library

PATIENCE_SECONDS = 30
DECISIVE = ("sklearn", "xgboost", "lightgbm", "catboost")


class Cluster:
    def __init__(self, address: str) -> None:
        distributed = library("distributed")
        try:
            self._client = distributed.Client(
                address, timeout=PATIENCE_SECONDS, set_as_default=False
            )
            self._client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except (OSError, ValueError, TypeError, distributed.TimeoutError) as error:
            raise ModelError(
                "cannot be retrained: --scheduler does not answer, or has no workers. Check the "
                "address, as in tcp://host:8786.",
                describe(error),
            ) from error
        self._require_same_python()

    def _require_same_python(self) -> None:
        """Tasks travel as bytecode, which crashes any other minor version of Python."""
        ours = "{}.{}".format(*sys.version_info)
        for worker in self._client.get_versions()["workers"].values():
            theirs = ".".join(worker["packages"]["python"].split(".")[:2])
            if theirs != ours:
                self.close()
                raise ModelError(
                    f"runs under Python {ours}, but a worker of --scheduler has Python {theirs}, "
                    "which cannot run its code. Start the workers under the same version."
                )

    def cpu_count(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def run(self, tasks: Iterable[Callable[[], Any]], modules: list[Any]) -> Iterator[Any]:
        """Yield the tasks' results in order. The code of these `modules` goes with them."""
        joblib, cloudpickle = library("joblib"), library("cloudpickle")
        for module in [sys.modules[__name__.rpartition(".")[0]], *modules]:
            cloudpickle.register_pickle_by_value(module)
        versions = {name: sys.modules[name].__version__ for name in DECISIVE if name in sys.modules}
        # Send the rows with each task, because scattered data is lost if its worker dies.
        parcels = (
            _Parcel(cloudpickle.dumps(partial(_run_checked, versions, cloudpickle.dumps(task))))
            for task in tasks
        )
        with joblib.parallel_config("dask", client=self._client) as settings:
            # joblib would keep the work on this machine if the cluster had only one thread.
            settings["backend"].effective_n_jobs = lambda _: max(self.cpu_count(), 2)
            parallel = joblib.Parallel(-1, return_as="generator", batch_size=1)
            for answer in parallel(joblib.delayed(parcel)() for parcel in parcels):
                if "mismatch" in answer:
                    raise ModelError(answer["mismatch"])
                yield answer

    def close(self) -> None:
        self._client.close()


class _Parcel:
    """A task that unpickles through `pickle.loads`, so the scheduler needs no Steadygate."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def __call__(self) -> Any:
        return pickle.loads(self._content)()

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._content,)


def _run_checked(versions: dict[str, str], task: bytes) -> Any:
    for name, wanted in versions.items():
        if (found := library(name).__version__) != wanted:
            return {
                "mismatch": f"runs under {name} {wanted}, but a worker of --scheduler has {found}, "
                "which can change its scores. Install the same version there."
            }
    return pickle.loads(task)()
