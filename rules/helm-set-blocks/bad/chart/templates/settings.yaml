apiVersion: v1
kind: ConfigMap
metadata:
  name: example
data:
  values: {{ toJson .Values | quote }}
