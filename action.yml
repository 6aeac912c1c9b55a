name: kubestow
description: Reports what a change to Kubernetes manifests does to placement, rollouts, drains and cost.
inputs:
  manifests:
    description: The files or folders to judge, one on each line.
    required: true
  before:
    description: The same manifests without the change. If given, only what the change makes better or worse is reported.
    default: ""
  cluster:
    description: A snapshot or dump of the cluster, over which the manifests are laid.
    default: ""
  config:
    description: A file of further flags, as for --config.
    default: ""
outputs:
  report:
    description: The path of the result in Markdown, for a comment on the pull request.
    value: ${{ steps.run.outputs.report }}
runs:
  using: composite
  steps:
    - id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/run"'
      env:
        MANIFESTS: ${{ inputs.manifests }}
        BEFORE: ${{ inputs.before }}
        CLUSTER: ${{ inputs.cluster }}
        CONFIG: ${{ inputs.config }}
