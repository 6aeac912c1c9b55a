name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  package:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ./dev package
      - name: The tag, the program and the chart have one version
        run: |
          version=${GITHUB_REF_NAME#v}
          ls "build/kubestow-$version-linux-x86_64.tar.gz"
          grep -Fx "version: $version" deploy/chart/Chart.yaml
          grep -Fx "appVersion: $version" deploy/chart/Chart.yaml
      - run: |
          mkdir release
          cp build/kubestow_*.deb build/kubestow-*.tar.gz release
          ./dev krew "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" >release/stow.yaml
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - name: The archive works where it was not built
        run: |
          tar -xzf release/kubestow-*-linux-x86_64.tar.gz -C "$RUNNER_TEMP" --strip-components=1
          "$RUNNER_TEMP/bin/kubestow" plan -f examples/shop
      - run: helm package deploy/chart --destination release
      - working-directory: release
        run: |
          files=(*)
          sha256sum "${files[@]}" >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "${files[@]}" SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}

  # This job runs only if the repository's variable IMAGE says where to push, as HOST/PATH.
  image:
    needs: package
    if: vars.IMAGE != ''
    runs-on: ubuntu-latest
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          docker build --tag "$IMAGE:${GITHUB_REF_NAME#v}" .
          docker run --rm --read-only "$IMAGE:${GITHUB_REF_NAME#v}" plan -f /usr/share/kubestow/examples/shop
      - run: |
          docker login --username "$REGISTRY_USER" --password-stdin "${IMAGE%%/*}" <<<"$REGISTRY_PASSWORD"
          docker push "$IMAGE:${GITHUB_REF_NAME#v}"
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
