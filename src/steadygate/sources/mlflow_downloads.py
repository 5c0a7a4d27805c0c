"""Downloads MLflow models in the gate's own process, so that no worker needs credentials."""

from pathlib import Path

from steadygate.system.errors import GateError
from steadygate.system.extras import import_extra

PREFIXES = ("models:/", "runs:/")


def fetch_model(address: str, folder: str, purpose: str) -> Path:
    mlflow = import_extra("mlflow", f"{purpose} {address}")
    try:
        return Path(mlflow.artifacts.download_artifacts(artifact_uri=address, dst_path=folder))
    except Exception as error:
        raise GateError(
            f"{purpose}: MLflow could not fetch {address}. Check the name and alias or the run, "
            "MLFLOW_TRACKING_URI and the credentials.",
            detail=str(error)[:1500],
        ) from error
