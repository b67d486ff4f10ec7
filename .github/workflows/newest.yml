name: Pages on the newest releases

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  pages:
    runs-on: ubuntu-latest
    env:
      FORBID_SKIPS: pages
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - run: .venv/bin/python -m pip install --upgrade --upgrade-strategy eager -e .
      - run: make test-pages
