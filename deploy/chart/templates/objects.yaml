{{- if .Values.objects }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
data:
  objects.json: {{ dict "apiVersion" "v1" "kind" "List" "items" .Values.objects | toPrettyJson | quote }}
{{- end }}
