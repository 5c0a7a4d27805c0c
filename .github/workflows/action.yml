name: Actions on the examples
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  gate:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6
        with:
          python-version: "3.11"
      - run: python -m pip install . && python examples/demo.py
      - name: The composite action passes a harmless release
        uses: ./composite # zizmor: ignore[self-repository] actionlint knows only this form
        with:
          candidate: build/demo/new.joblib
          baseline: build/demo/old.joblib
          data: build/demo/val.csv
          target: churn
      - name: The Docker action blocks a broken one
        if: runner.os == 'Linux'
        id: broken
        continue-on-error: true
        uses: ./ # zizmor: ignore[self-repository]
        with:
          candidate: build/demo/broken.joblib
          baseline: build/demo/old.joblib
          data: build/demo/val.csv
          target: churn
      - if: runner.os == 'Linux'
        run: test "$VERDICT" = block
        env:
          VERDICT: ${{ steps.broken.outputs.verdict }}
