language: typescript
# The kit is JavaScript, and loads faster before tsx than through it.
app: node --import cdk8s-operator-kit/constructs --import tsx main.ts
output: dist
importDirectory: imports
# `opkit import` keeps this list, so plain `npx cdk8s import` writes the same classes.
imports: []
