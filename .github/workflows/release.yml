name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - name: The tag must name the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci
      - run: npm run build:release
      - name: Add the npm tarball
        run: |
          npm pack --pack-destination dist/release
          cd dist/release
          sha256sum cplat-*.tgz >> SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release
          if-no-files-found: error

  # The binaries are cross-compiled, so each ships a spec and plays a pipeline on its own platform before it is published.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: linux-x64, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist/release
      - run: tar -xzf dist/release/cplat-${{ matrix.platform }}.tar.gz -C dist cplat
      - run: npm run check:install -- binary
        env:
          CPLAT_BIN: dist/cplat

  publish:
    needs: [ci, try]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - run: sha256sum -c SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes cplat-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
