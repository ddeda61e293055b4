apiVersion: v1
kind: ConfigMap
metadata:
  name: '{{ .Release.Name }}-site'
data:
  greeting: '{{ required "a greeting is needed" .Values.greeting }}'
