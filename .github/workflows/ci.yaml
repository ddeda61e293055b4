name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # dist/ is checked against an earlier commit.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: '20.20'
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The other projects' CRDs come from their pinned URLs here.
      - run: bash .ci/run
        env:
          # Empty for a pull request, whose merge commit has the base as its first parent.
          OPKIT_CI_BASE: ${{ github.event_name == 'push' && github.event.before || '' }}

  # The sealed node cannot run here, so these tests get a kind cluster, and with it the upstream images.
  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: '20.20'
          cache: npm
      - run: npm ci --no-audit --no-fund
      - run: kind create cluster --name e2e --wait 5m
      - run: npm run test:e2e -- --context kind-e2e
