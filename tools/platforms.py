"""The two GitHub actions and the GitLab template, with an input for every option."""

import json
import textwrap

from steadygate.cli.parameters import POLICY_HELP
from steadygate.core.options import OPTIONS, describe_option
from steadygate.render.headline import FIGURES

HEADER = "# Written by `make generate` from tools/platforms.py.\n"
WARN_EXIT = 3
FETCH = """\
# The runner fetches only this commit. The baseline and the policy come from the target project,
# which a fork is not.
project=${CI_MERGE_REQUEST_PROJECT_PATH:-${CI_OPEN_MERGE_REQUESTS%%!*}}
remote=origin
if [ -n "$project" ] && [ "$project" != "$CI_PROJECT_PATH" ]; then
  remote=${CI_MERGE_REQUEST_PROJECT_URL:-$CI_SERVER_URL/$project}
fi
login='!login() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; login'
fetch() {
  GIT_TERMINAL_PROMPT=0 git -c "credential.$CI_SERVER_URL.helper=$login" fetch --quiet "$@"
}
for branch in $CI_MERGE_REQUEST_TARGET_BRANCH_NAME $CI_DEFAULT_BRANCH; do
  if ! fetch "$remote" "+refs/heads/$branch:refs/remotes/origin/$branch"; then
    echo "The branch $branch could not be fetched."
    [ "$remote" = origin ] || git update-ref -d "refs/remotes/origin/$branch"
  fi
done
# After a push, the baseline is at the commit before it.
case $CI_COMMIT_BEFORE_SHA in *[1-9a-f]*)
  git cat-file -e "$CI_COMMIT_BEFORE_SHA" 2> /dev/null ||
    fetch --depth=1 origin "$CI_COMMIT_BEFORE_SHA" ||
    echo "The commit before the push could not be fetched."
esac
"""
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
      description: "When the job runs. Default: in every pipeline that a job without rules is in."
      type: array
      default: []
---
# A job with any rules can start a merge request pipeline of its own, which GitLab then checks
# instead of the one with the project's tests. So by default the job has none: the two keys below
# are then the same, and the second replaces the first.
".steadygate rules $[[ inputs.rules ]]":
  rules: $[[ inputs.rules ]]
".steadygate rules []":
  when: on_success

"$[[ inputs.job-name ]]":
  extends: ".steadygate rules $[[ inputs.rules ]]"
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  variables:
    INPUT_WARN_EXIT_CODE: "{WARN_EXIT}"
{variables}\
  script:
    - |
{textwrap.indent(FETCH, " " * 6)}\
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
