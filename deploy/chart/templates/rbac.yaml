apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
{{- range $kind, $scope := dict "ClusterRole" "cluster" "Role" "own" }}
{{- $rules := include "kubestow.rules" (list $ $scope) }}
{{- $metadata := dict "name" $.Release.Name }}
{{- if eq $kind "Role" }}{{ $_ := set $metadata "namespace" (include "kubestow.stateNamespace" $) }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{- $rules | default " []" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.Release.Name | quote }}}
subjects: [{kind: ServiceAccount, name: {{ $.Release.Name | quote }}, namespace: {{ $.Release.Namespace | quote }}}]
{{- end }}
