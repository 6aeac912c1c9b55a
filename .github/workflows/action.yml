name: The action, on an example
on: pull_request
permissions:
  contents: read
jobs:
  diff:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: base
      - id: kubestow
        uses: ./
        with:
          before: base/examples/shop
          manifests: examples/shop
      - run: cat "$REPORT"
        env:
          REPORT: ${{ steps.kubestow.outputs.report }}
