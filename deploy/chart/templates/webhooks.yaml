{{- if .Values.modes.webhook }}
{{- $name := include "kubestow.webhookName" . }}
{{- $caBundle := b64enc .Values.webhook.caBundle }}
{{- if and .Values.webhook.existingSecret (not $caBundle) (not .Values.webhook.annotations) }}
{{- fail "webhook.existingSecret needs webhook.caBundle, or webhook.annotations that inject one" }}
{{- end }}
{{- if not .Values.webhook.existingSecret }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $ca := genCA "kubestow" 3650 }}
{{- $pair := genSignedCert "kubestow webhooks" nil (list $host) 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "kubestow.webhookMetadata" . | nindent 2 }}
type: kubernetes.io/tls
data: {{ toJson $data }}
---
{{- end }}
apiVersion: v1
kind: Service
metadata:
  {{- include "kubestow.webhookMetadata" . | nindent 2 }}
spec:
  selector: {{ include "kubestow.selector" . }}
  ports: [{name: webhook, port: 443, targetPort: webhook}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: {{ .Release.Name | quote }}, annotations: {{ toJson .Values.webhook.annotations }}}
webhooks:
  - name: spread.kubestow.dev
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: {{ quote $name }}, path: /mutate}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    namespaceSelector: {matchLabels: {kubestow.dev/spread: enabled}}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Name | quote }}, annotations: {{ toJson .Values.webhook.annotations }}}
webhooks:
  - name: check.kubestow.dev
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: {{ quote $name }}, path: /validate}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
      - {apiGroups: [batch], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE]}
      - {apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets], operations: [CREATE, UPDATE]}
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: None
    admissionReviewVersions: [v1]
{{- end }}
