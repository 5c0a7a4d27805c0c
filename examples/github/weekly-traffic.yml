# Each week, compares the model in production with the one before it on fresh traffic, which has no
# labels yet. The history shows whether they drift apart, and a warning or a block raises an alert.
name: Weekly traffic
on:
  schedule:
    - cron: "17 5 * * 1"
permissions: {}
concurrency: traffic-history
jobs:
  traffic:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to commit the history
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: ./scripts/export-last-week.sh > traffic.csv # your own export
      - uses: OWNER/steadygate@v0.1.0 # zizmor: ignore[unpinned-uses]
        with:
          candidate: models/churn.joblib
          baseline: git:previous-release:models/churn.joblib
          data: traffic.csv
          target: none
          policy: default
          name: weekly traffic
          history: traffic-history.jsonl
        env:
          STEADYGATE_ALERT: ${{ secrets.STEADYGATE_ALERT }}
      - if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git add traffic-history.jsonl
          git -c user.name=Steadygate -c user.email=steadygate@example.org commit -m "Record the week's traffic"
          git push
