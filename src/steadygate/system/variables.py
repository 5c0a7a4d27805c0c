"""The environment variables that child processes may see. Anything else could be a secret."""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase

_SYSTEM = (
    "PATH HOME USER LANG LANGUAGE LC_* TZ TMPDIR TEMP TMP XDG_*_HOME SSL_CERT_FILE SSL_CERT_DIR "
    "LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH SYSTEMROOT SYSTEMDRIVE WINDIR "
    "COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE"
)
_NUMERIC = (
    "*_NUM_THREADS OMP_THREAD_LIMIT OPENBLAS_CORETYPE OPENBLAS_L2_SIZE LOKY_MAX_CPU_COUNT "
    "CUDA_VISIBLE_DEVICES KERAS_BACKEND PYTHONPATH PYTHONUSERBASE PYTHONNOUSERSITE PYTHONUTF8 "
    "PYTHONPYCACHEPREFIX"
)
# Where libraries keep their downloads. Without these, each run would fetch them again.
_CACHES = (
    "HF_HOME HF_*_CACHE HF_*_OFFLINE HUGGINGFACE_HUB_CACHE TRANSFORMERS_CACHE TRANSFORMERS_OFFLINE "
    "SENTENCE_TRANSFORMERS_HOME TORCH_HOME KERAS_HOME TFHUB_CACHE_DIR NLTK_DATA GENSIM_DATA_DIR "
    "TIKTOKEN_CACHE_DIR SCIKIT_LEARN_DATA NUMBA_CACHE_DIR MPLCONFIGDIR REQUESTS_CA_BUNDLE"
)
_UV_ON_HOST = ("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_PROJECT", "UV_CONFIG_FILE", "UV_TOOL")
_INSTALLER = "UV_* HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NETRC"


def worker_variables(passed: Collection[str]) -> dict[str, str]:
    fixed = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "PYTHONHASHSEED": "0"}
    named = {name: os.environ[name] for name in passed if name in os.environ}
    return _select(f"{_SYSTEM} {_NUMERIC} {_CACHES}") | fixed | named


def installer_variables() -> dict[str, str]:
    variables = _select(f"{_SYSTEM} {_INSTALLER}")
    if home := os.environ.get("STEADYGATE_UV_HOME"):
        # In a container, drop inherited uv settings that name the host's folders and Pythons.
        variables = {
            name: value for name, value in variables.items() if not name.startswith(_UV_ON_HOST)
        }
        variables |= {"UV_CACHE_DIR": f"{home}/uv", "UV_PYTHON_INSTALL_DIR": f"{home}/python"}
    # A company's mirror is often set for pip alone, and uv does not read pip's settings.
    if (index := os.environ.get("PIP_INDEX_URL")) and "UV_INDEX_URL" not in variables:
        variables.setdefault("UV_DEFAULT_INDEX", index)
    return variables


def _select(patterns: str) -> dict[str, str]:
    allowed = patterns.split()
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name.upper(), pattern) for pattern in allowed)
    }
