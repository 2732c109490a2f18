name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm-scm
    timeout-minutes: 90
    env:
      CCACHE_DIR: /tmp/ccache
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the compatibility stage builds the last release's examples
          path: libfundal
      - run: apt-get update -qq && apt-get install -qq bzip2 # which unpacks micromamba
      # The toolchains stage takes nvcc from conda-forge, and so compiles the CUDA plugin here too.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: /tmp/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
        working-directory: libfundal
