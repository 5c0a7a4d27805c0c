# A fork's token cannot comment. This job can, and it loads no model and checks out no code.
name: Model gate comment
on: # zizmor: ignore[dangerous-triggers] the report is read as data
  workflow_run:
    workflows: [Model gate]
    types: [completed]
permissions: {}
jobs:
  comment:
    runs-on: ubuntu-latest
    permissions:
      actions: read # for the artifact
      pull-requests: write # for the comment
    steps:
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5
        with:
          name: steadygate-report
          path: steadygate-report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/steadygate@v0.1.0 # zizmor: ignore[unpinned-uses]
        with:
          publish: steadygate-report/report.json
