# This workflow has never been run, and polyroute has not been tested on macOS or Windows.
name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, subset: ""}
          - {os: macos-latest, subset: --fast}
          - {os: windows-latest, subset: --fast}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      # The editable install finds the skills through a symlink.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: scripts/test.sh ${{ matrix.subset }}
        env:
          PYTHON: python
