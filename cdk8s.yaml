language: typescript
app: node --import tsx main.ts
output: dist
importDirectory: imports
# `npm run import` writes these files, from our kinds' schemas and other projects' pinned CRDs, which are not
# committed. Once they are there, `npx cdk8s import` writes the same classes.
imports:
  - .crds/elasticsearch.k8s.elastic.co.yaml
  - .crds/example.my.domain.yaml
  - .crds/monitoring.cillian.website.yaml
  - .crds/monitoring.coreos.com.yaml
  - .crds/testapp.timd.cn.yaml
