name: docs
on: [push, pull_request]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: docs/relayviz-cache
          key: relayviz-${{ github.sha }}
          restore-keys: relayviz-
      - run: pip install "sphinxcontrib-relayviz[relax] @ git+REPOSITORY"
      - run: relayviz links check docs --format github
      - run: sphinx-build -W --keep-going docs build/html
      - run: relayviz cache prune docs
