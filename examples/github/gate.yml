name: Model gate
on:
  pull_request:
  merge_group:
  push:
    branches: ["main"]
permissions: {}
jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          fetch-depth: 0 # for a baseline on another branch
          # For a model in a private repository's Git LFS, set `lfs` and this to true.
          persist-credentials: false
      - uses: OWNER/steadygate@v0.1.0 # zizmor: ignore[unpinned-uses]
        with:
          comment: true
      - uses: actions/upload-artifact@330a01c490aca151604b8cf639adc76d48f6c5d4 # v5
        if: ${{ !cancelled() }}
        with:
          name: steadygate-report
          path: steadygate-report
