# The ordinary tests on each system. `.ci/run` does much more, on Debian alone.
name: tests
on: [push, pull_request]
permissions: {contents: read}
jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults: {run: {shell: bash}}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: actions/setup-python@v7
        with: {python-version: "${{ matrix.python }}"}
      - uses: actions/setup-node@v7
        with: {node-version: 22}
      - run: python -m pip install --editable ".[test]"
      - name: Check the stored ledgers, in the system's own encoding
        run: |
          for audit in audits/*/; do
            for command in verify recompute-scores; do
              ledger "$command" "${audit}evals.ledger" --key "keys/$(basename "$audit").vkey"
            done
          done
      - run: python -m pytest -n auto --dist worksteal
        # The tests read and write their own files without naming an encoding.
        env: {PYTHONUTF8: 1}
