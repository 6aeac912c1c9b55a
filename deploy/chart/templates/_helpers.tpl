{{- define "kubestow.selector" -}}
{app.kubernetes.io/name: kubestow, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
{{- end }}

{{- define "kubestow.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{ include "kubestow.selector" . }}
{{- end }}

{{/* The rules in permissions.yaml of one scope, for the modes that are on. Takes (list $ scope). */}}
{{- define "kubestow.rules" -}}
{{- $root := first . }}
{{- $scope := last . }}
{{- $enabled := deepCopy $root.Values.modes }}
{{- $_ := set $enabled $root.Values.provider $root.Values.modes.autoscale }}
{{- $_ := set $enabled "askServer" (and $root.Values.askServer (or $root.Values.modes.autoscale $root.Values.modes.rebalance)) }}
{{- range $root.Files.Get "permissions.yaml" | replace "RELEASE" $root.Release.Name | fromYaml }}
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
{{- end }}
