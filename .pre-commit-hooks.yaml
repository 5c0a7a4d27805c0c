- id: steadygate
  name: steadygate
  description: Judge the candidate model by steadygate.yml before it is pushed.
  entry: steadygate check
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true # a warning passes, and should still be seen
  minimum_pre_commit_version: 3.2.0
