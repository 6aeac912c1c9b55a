# For `kubestow run --webhook` behind a Service kube-system/kubestow whose port 443 leads to 8443.
# Each clientConfig still needs the caBundle of the serving certificate.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: kubestow}
webhooks:
  - name: spread.kubestow.dev
    clientConfig: {service: {namespace: kube-system, name: kubestow, path: /mutate}}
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
metadata: {name: kubestow}
webhooks:
  - name: check.kubestow.dev
    clientConfig: {service: {namespace: kube-system, name: kubestow, path: /validate}}
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
      - {apiGroups: [batch], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE]}
      - {apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets], operations: [CREATE, UPDATE]}
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: None
    admissionReviewVersions: [v1]
