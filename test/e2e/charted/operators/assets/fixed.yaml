apiVersion: v1
kind: ConfigMap
metadata:
  name: fixed
data:
  from: a file
