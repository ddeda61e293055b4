name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - name: dist/ is current
        run: npm run synth && git add --intent-to-add dist && git diff --exit-code --diff-filter=AM dist
      - run: kind create cluster --wait 5m
      - run: npm run test:e2e -- --context kind-kind
