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
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: actions/cache@v5
        with:
          path: docs/relayviz-cache
          key: relayviz-cache-${{ github.sha }}
          restore-keys: relayviz-cache-

      # A pull request is built as merged into main. The merge's first parent is that state of main.
      - id: parent
        if: github.event_name == 'pull_request'
        run: echo "sha=$(git rev-parse HEAD^1)" >> "$GITHUB_OUTPUT"
      - if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v5
        with:
          path: build/base
          key: relayviz-manifest-${{ steps.parent.outputs.sha }}

      - id: install
        run: pip install "sphinxcontrib-relayviz[relax] @ git+REPOSITORY"
      - id: build
        run: sphinx-build -W --keep-going -D relayviz_manifest=1 docs build/html
      - run: relayviz cache prune docs

      # The main branch: keep its manifest for the pull requests to come.
      - id: keep
        if: ${{ !cancelled() && github.event_name == 'push' && steps.build.outcome != 'skipped' }}
        run: mkdir -p build/base && cp build/html/relayviz-manifest.json build/base
      - if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: build/base
          key: relayviz-manifest-${{ github.sha }}

      # A pull request: review its diagrams, even if one of them has failed the build.
      - if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: |
          if [ ! -f build/base/relayviz-manifest.json ]; then
            echo "Diagrams were not compared: there is no saved build of the base commit."
          elif [ ! -f build/html/relayviz-manifest.json ]; then
            echo "Diagrams were not compared: the build did not finish."
          else
            relayviz diff build/base build/html -o build/report --format markdown || [ $? = 1 ]
          fi >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('build/report/index.html') != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: changed-diagrams
          path: build/report

      # Last, so that a finding fails the job but holds up neither the build nor the review.
      - if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: relayviz links check docs --format github
