{{- define "kubestow.selector" -}}
{app.kubernetes.io/name: kubestow, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
{{- end }}

{{- define "kubestow.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{ include "kubestow.selector" . }}
{{- end }}

{{/*
The name of the webhooks' Service and Secret. A release's name may have dots, but a Service's may not, and it must begin
with a letter. The hash keeps the releases a.b-c and a-b.c apart.
*/}}
{{- define "kubestow.webhookName" -}}
{{- if contains "." .Release.Name }}
  {{- printf "stow-%s-%s" (.Release.Name | replace "." "-" | trunc 49) (sha256sum .Release.Name | trunc 8) }}
{{- else }}
  {{- .Release.Name }}
{{- end }}
{{- end }}

{{- define "kubestow.webhookMetadata" -}}
name: {{ include "kubestow.webhookName" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{ include "kubestow.selector" . }}
{{- end }}

{{/* The last value that extraArgs gives a flag as --NAME=VALUE. Takes (list $ names default), with names as in "a|b". */}}
{{- define "kubestow.flag" -}}
{{- $value := last . }}
{{- $pattern := printf "^--(%s)=" (index . 1) }}
{{- range (first .).Values.extraArgs }}
  {{- if regexMatch $pattern . }}{{ $value = regexReplaceAll $pattern . "" }}{{ end }}
{{- end }}
{{- $value }}
{{- end }}

{{- define "kubestow.provider" -}}
{{- $provider := include "kubestow.flag" (list . "provider|cloud-provider" .Values.provider) | replace "clusterapi" "cluster-api" }}
{{- if and .Values.provider (ne $provider .Values.provider) }}
  {{- fail (printf "provider is %s, but extraArgs names %s" .Values.provider $provider) }}
{{- end }}
{{- $provider }}
{{- end }}

{{/* Where the Leases and ConfigMaps are. */}}
{{- define "kubestow.stateNamespace" -}}
{{- include "kubestow.flag" (list . "namespace" .Release.Namespace) }}
{{- end }}

{{/* The rules in permissions.yaml of one scope, for the modes that are on. Takes (list $ scope). */}}
{{- define "kubestow.rules" -}}
{{- $root := first . }}
{{- $scope := last . }}
{{- $enabled := deepCopy $root.Values.modes }}
{{- $_ := set $enabled (include "kubestow.provider" $root) $root.Values.modes.autoscale }}
{{- $_ := set $enabled "askServer" (and $root.Values.askServer (or $root.Values.modes.autoscale $root.Values.modes.rebalance)) }}
{{- $lease := include "kubestow.flag" (list $root "leader-elect-resource-name|lease-resource-name" "cluster-autoscaler") }}
{{- $lease = include "kubestow.flag" (list $root "cluster-autoscaler-lease" $lease) | base }}
{{- $status := include "kubestow.flag" (list $root "status-config-map-name" "cluster-autoscaler-status") }}
{{- $text := $root.Files.Get "permissions.yaml" | replace "CA_LEASE" (quote $lease) | replace "CA_STATUS" (quote $status) }}
{{- range $text | replace "RELEASE" $root.Release.Name | fromYaml }}
  {{- $isNeeded := false }}
  {{- range .neededBy }}{{ $isNeeded = or $isNeeded (get $enabled .) }}{{ end }}
  {{- if $isNeeded }}
    {{- range get . $scope | default list }}
      {{- $verbs := $root.Values.dryRun | ternary (without .verbs "create" "patch" "delete") .verbs }}
      {{- if $verbs }}
  - {{ set . "verbs" $verbs | toJson }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if eq $scope "cluster" }}
  {{- range $root.Values.objects }}
    {{- if and (eq (toString .kind) "WorkloadKind") .spec.group }}
      {{- /* A WorkloadKind does not state the plural, so each regular one is allowed. */}}
      {{- $name := lower .spec.kind }}
      {{- $plurals := list (print $name "s") (print $name "es") (regexReplaceAll "y$" $name "ies") }}
  - {{ dict "apiGroups" (list .spec.group) "resources" $plurals "verbs" (list "list" "watch") | toJson }}
    {{- end }}
  {{- end }}
  {{- range $root.Values.extraRules }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
