- id: ledger-audit
  name: ledger audit
  description: Check ledgers, and the figures that write-ups state of them.
  entry: ledger audit
  language: python
  pass_filenames: false
  always_run: true
- id: ledger-audit-docs
  name: ledger audit docs
  description: Check Markdown and docstrings against the Python source.
  entry: ledger audit docs
  language: python
  pass_filenames: false
  always_run: true
