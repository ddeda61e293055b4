language: typescript
# zod's hundred modules load faster before tsx than through it, and `tsx/esm` leaves CommonJS libraries alone.
app: node --import zod --import tsx/esm main.ts
output: dist
importDirectory: imports
# `npm run import` writes our own schemas, and the committed classes: those of `npx cdk8s import`, less other projects'
# descriptions and the kinds that we do not use. For a mirror, change the host of the URLs.
imports:
  - imports/schemas/example.my.domain.yaml
  - imports/schemas/monitoring.cillian.website.yaml
  - imports/schemas/testapp.timd.cn.yaml
  - https://raw.githubusercontent.com/elastic/cloud-on-k8s/v2.13.0/config/crds/v1/all-crds.yaml
  - https://raw.githubusercontent.com/prometheus-operator/prometheus-operator/v0.93.0/example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml
