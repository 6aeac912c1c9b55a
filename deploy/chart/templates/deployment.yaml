{{- if not (has true (values .Values.modes)) }}{{ fail "turn on at least one of modes" }}{{ end }}
{{- if and .Values.modes.autoscale (not (include "kubestow.provider" .)) }}{{ fail "modes.autoscale needs a provider" }}{{ end }}
{{- $acts := and (not .Values.dryRun) (has true (values (omit .Values.modes "webhook"))) }}
{{- if and $acts (gt (int .Values.replicas) 1) (eq (include "kubestow.flag" (list . "leader-elect" "true") | lower) "false") }}
  {{- fail "with --leader-elect=false every replica would act: leave the flag out, or set replicas to 1" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{ include "kubestow.selector" . }}
  # Without a surge pod, an upgrade needs no spare room.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {{ include "kubestow.selector" . }}
      # The objects are read once, so a change to them must restart the pods.
      annotations: {{ merge (dict "checksum/objects" (toJson .Values.objects | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/os, operator: NotIn, values: [windows]}
                  {{- with .Values.image.architectures }}
                  - {key: kubernetes.io/arch, operator: In, values: {{ toJson . }}}
                  {{- end }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        {{- range list (list "topology.kubernetes.io/zone" .Values.zoneSpread) (list "kubernetes.io/hostname" "ScheduleAnyway") }}
        - topologyKey: {{ first . }}
          whenUnsatisfiable: {{ last . }}
          maxSkew: 1
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {{ include "kubestow.selector" $ }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kubestow
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"") | quote }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            - --name={{ .Release.Name }}
            {{- range $mode, $isOn := .Values.modes }}
            {{- if $isOn }}
            - --{{ $mode }}
            {{- end }}
            {{- end }}
            {{- with .Values.provider }}
            - --provider={{ . }}
            {{- end }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- else if .Values.askServer }}
            - --ask-server
            {{- end }}
            {{- if .Values.modes.webhook }}
            - --webhook-listen=:{{ .Values.webhook.port | default 8443 }}
            - --tls-cert-file=/etc/kubestow/tls/tls.crt
            - --tls-private-key-file=/etc/kubestow/tls/tls.key
            {{- end }}
            {{- if .Values.objects }}
            - --filename=/etc/kubestow/objects/objects.json
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{ toJson .Values.env }}
          ports:
            - {name: metrics, containerPort: {{ include "kubestow.flag" (list . "listen|address" ":8085") | splitList ":" | last }}}
            {{- if .Values.modes.webhook }}
            - {name: webhook, containerPort: {{ .Values.webhook.port | default 8443 }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- if .Values.modes.webhook }}
            - {name: tls, mountPath: /etc/kubestow/tls, readOnly: true}
            {{- end }}
            {{- if .Values.objects }}
            - {name: objects, mountPath: /etc/kubestow/objects, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- if .Values.modes.webhook }}
        - {name: tls, secret: {secretName: {{ .Values.webhook.existingSecret | default (include "kubestow.webhookName" .) | quote }}}}
        {{- end }}
        {{- if .Values.objects }}
        - {name: objects, configMap: {name: {{ .Release.Name | quote }}}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ include "kubestow.selector" . }}
