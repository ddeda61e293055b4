language: typescript
app: node --import tsx main.ts
output: dist
importDirectory: imports
# `opkit import` keeps this list, so plain `npx cdk8s import` writes the same classes.
imports: []
