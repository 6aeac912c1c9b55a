{{- if and (hasPrefix "system-" .Values.priorityClassName) (ne .Release.Namespace "kube-system") }}
# Outside kube-system, GKE admits a pod of a system class only under a quota for that class.
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
spec:
  hard: {pods: 1M}
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName | quote }}]}]
{{- end }}
