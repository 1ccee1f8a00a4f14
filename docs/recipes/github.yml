name: docs
on:
  push:
    branches: [main]
  pull_request:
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
          key: relayviz-cache-${{ github.sha }}
          restore-keys: relayviz-cache-
      - id: base
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: build/base
          key: relayviz-manifest-${{ github.event.pull_request.base.sha }}
      - run: pip install "sphinxcontrib-relayviz[relax] @ git+REPOSITORY"
      - run: relayviz links check docs --format github
      - run: sphinx-build -W --keep-going -D relayviz_manifest=1 docs build/html
      - run: relayviz cache prune docs

      # A pull request: review its diagrams, even if one of them has failed the build.
      - if: ${{ !cancelled() && steps.base.outputs.cache-hit == 'true' }}
        run: >-
          relayviz diff build/base build/html -o build/report --format markdown
          >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
      - if: ${{ !cancelled() && steps.base.outputs.cache-hit == 'true' }}
        uses: actions/upload-artifact@v4
        with:
          name: changed-diagrams
          path: build/report

      # The main branch: keep its manifest for the pull requests to come.
      - if: github.event_name == 'push'
        run: mkdir -p build/base && cp build/html/relayviz-manifest.json build/base
      - if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: build/base
          key: relayviz-manifest-${{ github.sha }}
