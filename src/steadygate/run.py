"""Starts the models, and only then loads the statistics."""

from steadygate.core.options import Options
from steadygate.core.report import Report
from steadygate.policy import Policy
from steadygate.sources.launch import Launcher, look_before_push
from steadygate.system.progress import Progress


def run(options: Options, policy: Policy, progress: Progress) -> Report:
    options = look_before_push(options)
    with Launcher(options, progress.say) as launcher:
        sources = launcher.open_models()
        # Imported here, so that it loads while the worker loads the models.
        from steadygate.assess import assess

        return assess(sources, launcher, options, policy, progress)
