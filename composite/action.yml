# Written by `make generate` from tools/platforms.py.
name: Steadygate on the runner's Python
description: The same gate without Docker. Models run with the packages that the job has installed.
inputs:
  policy:
    description: "A policy file, or default, strict, lenient or ranking. Default: ./steadygate.yml if present."
    default: ""
  candidate:
    description: "The model to judge."
    default: ""
  baseline:
    description: "The model in production, or 'none' for a first release."
    default: ""
  data:
    description: "The validation table."
    default: ""
  target:
    description: "The label column, or 'none' to measure consistency alone."
    default: ""
  baseline-code:
    description: "The project code, and the files that it reads, for the baseline. Default: the REF of a git: baseline, or else the target branch."
    default: ""
  baseline-data:
    description: "The baseline's own features for the same rows, joined on --id. Default: for a git: baseline, --data as of its REF, if that holds the same rows."
    default: ""
  output:
    description: "The output to judge, by name or number, of a model that gives several."
    default: ""
  task:
    description: "The kind of prediction. Default: taken from the models and the data."
    default: ""
  metric:
    description: "The primary metric: a built-in one or python:module:function. Default: roc_auc for binary scores, rmse for regression, else balanced_accuracy."
    default: ""
  positive:
    description: "The positive class of a binary task."
    default: ""
  threshold:
    description: "The cut-off on scores. Default: a model's own labels, or 0.5 for probabilities."
    default: ""
  baseline-threshold:
    description: "The baseline's own cut-off."
    default: ""
  label-map:
    description: "Read a label under another name, to match the models' classes. One on each line."
    default: ""
  class-order:
    description: "An ordinal task's classes, lowest first."
    default: ""
  labels-only:
    description: "Ignore both models' scores and compare their labels."
    default: ""
  top-k:
    description: "The length of the top lists that are compared. Default: 1% of the rows, and at least 100 or a tenth of them."
    default: ""
  id:
    description: "The column that identifies a row."
    default: ""
  group:
    description: "The column that ties related rows together."
    default: ""
  time:
    description: "The column that orders rows in time."
    default: ""
  weight:
    description: "The column of row weights."
    default: ""
  slice:
    description: "Also measure each value of this column, or of a pair such as region+plan. One on each line."
    default: ""
  segments:
    description: "Search the features for segments where the candidate is worse. Default: on."
    default: ""
  show:
    description: "Let this column's values appear in reports, even rare ones. One on each line."
    default: ""
  train-data:
    description: "The training table: finds leaked rows, and joins the pool for refits."
    default: ""
  refit:
    description: "Also retrain both models on repeated splits."
    default: ""
  candidate-recipe:
    description: "What to retrain in the candidate's place, such as a python: factory of an unfitted one."
    default: ""
  baseline-recipe:
    description: "The same for the baseline."
    default: ""
  scheme:
    description: "How refits split the rows. Default: splits, or expanding with --time."
    default: ""
  splits:
    description: "A fixed number of refits. Default: 10 with --time; else up to 50, until they settle."
    default: ""
  max-splits:
    description: "The most refits, where they may stop early. Default: 50."
    default: ""
  folds:
    description: "The folds of kfold. Default: 5."
    default: ""
  gap:
    description: "The values of --time left out before each test window. Default: 0."
    default: ""
  first-window:
    description: "The share of rows before the first test window; also the length of a rolling one. Default: 0.5."
    default: ""
  test-size:
    description: "The share of rows that refits hold out. Default: 0.3."
    default: ""
  jobs:
    description: "The number of refits run at once. Default: one per core."
    default: ""
  scheduler:
    description: "Send refits to this Dask scheduler."
    default: ""
  candidate-features:
    description: "The columns, in order, for a candidate that records no names."
    default: ""
  baseline-features:
    description: "The same for the baseline."
    default: ""
  candidate-sha256:
    description: "Load the candidate only if it has this hash."
    default: ""
  baseline-sha256:
    description: "The same for the baseline."
    default: ""
  candidate-requirements:
    description: "Run the candidate in an environment built from this requirements file."
    default: ""
  baseline-requirements:
    description: "The same for the baseline."
    default: ""
  candidate-python:
    description: "Run the candidate under this interpreter."
    default: ""
  baseline-python:
    description: "The same for the baseline."
    default: ""
  requirements:
    description: "An extra package for both models, or a file that lists some. One on each line."
    default: ""
  python:
    description: "An interpreter for any model whose library versions it has. Default: $STEADYGATE_PYTHON."
    default: ""
  install:
    description: "Install the library versions that a model was saved with, where they differ. Default: on."
    default: ""
  imports:
    description: "Modules or .py files that define classes which a model saved from __main__."
    default: ""
  trust:
    description: "Types that a skops file may construct."
    default: ""
  pass-env:
    description: "Environment variables that models may see."
    default: ""
  allow-code:
    description: "Run models that are code even in a pull_request_target job. Not a policy key."
    default: ""
  timeout:
    description: "The longest that a model may take to load, to predict one batch or to refit once. Default: 900.0."
    default: ""
  out:
    description: "The report folder. Default: steadygate-report."
    default: ""
  format:
    description: "The reports to write. Default: md,junit,html,changes,splits,card,json."
    default: ""
  name:
    description: "Keeps this gate's comment apart from others. Default: made from the candidate and data."
    default: ""
  comment:
    description: "Keep one comment up to date on the pull or merge request."
    default: ""
  history:
    description: "Append this run to a JSON Lines file."
    default: ""
  mlflow-experiment:
    description: "Log to a new MLflow run in this experiment."
    default: ""
  mlflow-run:
    description: "Log to this existing MLflow run."
    default: ""
  seed:
    description: "The seed of splits and resamples. Default: 0."
    default: ""
  confidence:
    description: "The level of every interval. Default: 0.95."
    default: ""
  interval:
    description: "Other methods: clopper-pearson, logit or normal for proportions, bootstrap, permutation."
    default: ""
  resamples:
    description: "The resamples of a bootstrap, a permutation test or a custom metric. Default: 1000."
    default: ""
  warn-exit-code:
    description: "The exit code of a warning. Default: 0."
    default: ""
  publish:
    description: "Instead of checking, comment from this report.json."
    default: ""
  token:
    description: "The token that writes the comment."
    default: "${{ github.token }}"
outputs:
  verdict:
    description: pass, warn, block or error.
    value: ${{ steps.gate.outputs.verdict }}
  report:
    description: The path of report.json.
    value: ${{ steps.gate.outputs.report }}
  metric:
    description: The primary metric's name.
    value: ${{ steps.gate.outputs.metric }}
  waived:
    description: How many rules were waived.
    value: ${{ steps.gate.outputs.waived }}
  candidate-score:
    description: The candidate's primary metric.
    value: ${{ steps.gate.outputs.candidate-score }}
  baseline-score:
    description: The baseline's primary metric.
    value: ${{ steps.gate.outputs.baseline-score }}
  gain:
    description: The gain in the primary metric.
    value: ${{ steps.gate.outputs.gain }}
  gain-low:
    description: The lower end of the gain's interval.
    value: ${{ steps.gate.outputs.gain-low }}
  gain-high:
    description: The upper end of the gain's interval.
    value: ${{ steps.gate.outputs.gain-high }}
  match-rate:
    description: The share of unchanged decisions.
    value: ${{ steps.gate.outputs.match-rate }}
  kappa:
    description: Kappa between the two models.
    value: ${{ steps.gate.outputs.kappa }}
  spearman:
    description: The rank correlation of their scores.
    value: ${{ steps.gate.outputs.spearman }}
  mad:
    description: The mean absolute difference of their scores.
    value: ${{ steps.gate.outputs.mad }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$(command -v python || command -v python3)" -I "$GITHUB_ACTION_PATH/run.py"'
      env:
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_CANDIDATE: ${{ inputs.candidate }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_DATA: ${{ inputs.data }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_BASELINE_CODE: ${{ inputs.baseline-code }}
        INPUT_BASELINE_DATA: ${{ inputs.baseline-data }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_METRIC: ${{ inputs.metric }}
        INPUT_POSITIVE: ${{ inputs.positive }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
        INPUT_BASELINE_THRESHOLD: ${{ inputs.baseline-threshold }}
        INPUT_LABEL_MAP: ${{ inputs.label-map }}
        INPUT_CLASS_ORDER: ${{ inputs.class-order }}
        INPUT_LABELS_ONLY: ${{ inputs.labels-only }}
        INPUT_TOP_K: ${{ inputs.top-k }}
        INPUT_ID: ${{ inputs.id }}
        INPUT_GROUP: ${{ inputs.group }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_WEIGHT: ${{ inputs.weight }}
        INPUT_SLICE: ${{ inputs.slice }}
        INPUT_SEGMENTS: ${{ inputs.segments }}
        INPUT_SHOW: ${{ inputs.show }}
        INPUT_TRAIN_DATA: ${{ inputs.train-data }}
        INPUT_REFIT: ${{ inputs.refit }}
        INPUT_CANDIDATE_RECIPE: ${{ inputs.candidate-recipe }}
        INPUT_BASELINE_RECIPE: ${{ inputs.baseline-recipe }}
        INPUT_SCHEME: ${{ inputs.scheme }}
        INPUT_SPLITS: ${{ inputs.splits }}
        INPUT_MAX_SPLITS: ${{ inputs.max-splits }}
        INPUT_FOLDS: ${{ inputs.folds }}
        INPUT_GAP: ${{ inputs.gap }}
        INPUT_FIRST_WINDOW: ${{ inputs.first-window }}
        INPUT_TEST_SIZE: ${{ inputs.test-size }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_SCHEDULER: ${{ inputs.scheduler }}
        INPUT_CANDIDATE_FEATURES: ${{ inputs.candidate-features }}
        INPUT_BASELINE_FEATURES: ${{ inputs.baseline-features }}
        INPUT_CANDIDATE_SHA256: ${{ inputs.candidate-sha256 }}
        INPUT_BASELINE_SHA256: ${{ inputs.baseline-sha256 }}
        INPUT_CANDIDATE_REQUIREMENTS: ${{ inputs.candidate-requirements }}
        INPUT_BASELINE_REQUIREMENTS: ${{ inputs.baseline-requirements }}
        INPUT_CANDIDATE_PYTHON: ${{ inputs.candidate-python }}
        INPUT_BASELINE_PYTHON: ${{ inputs.baseline-python }}
        INPUT_REQUIREMENTS: ${{ inputs.requirements }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_IMPORTS: ${{ inputs.imports }}
        INPUT_TRUST: ${{ inputs.trust }}
        INPUT_PASS_ENV: ${{ inputs.pass-env }}
        INPUT_ALLOW_CODE: ${{ inputs.allow-code }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_MLFLOW_EXPERIMENT: ${{ inputs.mlflow-experiment }}
        INPUT_MLFLOW_RUN: ${{ inputs.mlflow-run }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_CONFIDENCE: ${{ inputs.confidence }}
        INPUT_INTERVAL: ${{ inputs.interval }}
        INPUT_RESAMPLES: ${{ inputs.resamples }}
        INPUT_WARN_EXIT_CODE: ${{ inputs.warn-exit-code }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_TOKEN: ${{ inputs.token }}
