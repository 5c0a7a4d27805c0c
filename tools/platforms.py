"""The two GitHub actions and the GitLab template, with an input for every option."""

import json

from steadygate.cli.parameters import POLICY_HELP
from steadygate.options import OPTIONS, describe_option
from steadygate.render.headline import FIGURES

HEADER = "# Written by `make generate` from tools/platforms.py.\n"
WARN_EXIT = 3
OUTPUTS = {
    "verdict": "pass, warn, block or error.",
    "report": "The path of report.json.",
    "metric": "The primary metric's name.",
    "waived": "How many rules were waived.",
    **{name: description for name, (description, _, _) in FIGURES.items()},
}


def list_inputs():
    """Return each input's description and default. An empty one leaves it to the policy."""
    inputs = {"policy": (POLICY_HELP, "")}
    for name in OPTIONS:
        text = describe_option(name).replace("Repeatable.", "One on each line.")
        inputs[name.replace("_", "-")] = (text, "")
    inputs["publish"] = ("Instead of checking, comment from this report.json.", "")
    return inputs


def github_inputs():
    return list_inputs() | {"token": ("The token that writes the comment.", "${{ github.token }}")}


def write_inputs(inputs, indent):
    return "".join(
        f"{indent}{name}:\n{indent}  description: {json.dumps(text)}\n{indent}  default: "
        f"{json.dumps(default)}\n"
        for name, (text, default) in inputs.items()
    )


def variable(name):
    return "INPUT_" + name.upper().replace("-", "_")


def docker_action():
    outputs = "".join(f"  {name}:\n    description: {text}\n" for name, text in OUTPUTS.items())
    return f"""{HEADER}\
name: Steadygate
description: Block a model release that is worse than the one in production, or too different.
branding:
  icon: check-circle
  color: green
inputs:
{write_inputs(github_inputs(), "  ")}\
outputs:
{outputs}\
runs:
  using: docker
  image: Dockerfile
  args: [ci]
"""


def composite_action():
    outputs = "".join(
        f"  {name}:\n    description: {text}\n    value: ${{{{ steps.gate.outputs.{name} }}}}\n"
        for name, text in OUTPUTS.items()
    )
    variables = "".join(
        f"        {variable(name)}: ${{{{ inputs.{name} }}}}\n" for name in github_inputs()
    )
    return f"""{HEADER}\
name: Steadygate on the runner's Python
description: The same gate without Docker. Models run with the packages that the job has installed.
inputs:
{write_inputs(github_inputs(), "  ")}\
outputs:
{outputs}\
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$(command -v python || command -v python3)" -I "$GITHUB_ACTION_PATH/run.py"'
      env:
{variables}"""


def gitlab_template():
    options = list_inputs()
    del options["warn-exit-code"]
    options["out"] = ("The report folder, inside the project.", "steadygate-report")
    job = {
        "image": ("The Steadygate image.", "$STEADYGATE_IMAGE"),
        "job-name": ("The job's name; give each model its own.", "steadygate"),
        "stage": ("The job's stage.", "test"),
    }
    variables = "".join(f'    {variable(name)}: "$[[ inputs.{name} ]]"\n' for name in options)
    return f"""{HEADER}\
spec:
  inputs:
{write_inputs(job | options, "    ")}\
    rules:
      description: "When the job runs. Default: for merge requests, and for branches without one."
      type: array
      default:
        - if: $CI_PIPELINE_SOURCE == "merge_request_event"
        - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
          when: never
        - if: $CI_COMMIT_BRANCH
---
"$[[ inputs.job-name ]]":
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  rules: $[[ inputs.rules ]]
  variables:
    INPUT_WARN_EXIT_CODE: "{WARN_EXIT}"
{variables}\
  script:
    # The runner fetches only this commit, and git: sources name the target branch.
    - |
      branch=${{CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}}
      git fetch --quiet --depth=1 origin "+refs/heads/$branch:refs/remotes/origin/$branch" ||
        echo "The target branch could not be fetched."
    - steadygate ci
  allow_failure:
    exit_codes: [{WARN_EXIT}]
  artifacts:
    when: always
    paths: ["$[[ inputs.out ]]/"]
    reports:
      junit: $[[ inputs.out ]]/junit.xml
      dotenv: $[[ inputs.out ]]/report.env
      metrics: $[[ inputs.out ]]/metrics.txt
"""
