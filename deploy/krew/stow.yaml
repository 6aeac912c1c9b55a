# `./dev krew URL` fills in the version, the addresses and the checksum.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: stow
spec:
  version: "v${version}"
  homepage: "${repository}"
  shortDescription: Predict, explain and fix pod placement
  description: |
    Tells you where Kubernetes will put your pods, why some will stay pending,
    and which nodes to add for them. It proves whether a rollout, a drain, an
    upgrade or the loss of a zone can go wrong, and offers fixes that it has
    tried. It reads your manifests or your cluster.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: "${repository}/releases/download/v${version}/${archive}"
      sha256: "${sha256}"
      files:
        - {from: "kubestow-*/*", to: "."}
      bin: bin/kubestow
