name: Release

# A tag makes a draft release. Run by hand on a branch, this only builds and tries the archives.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: macos-x64, os: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: macos-arm64, os: macos-15, target: aarch64-apple-darwin }
          - { platform: windows-x64, os: windows-2025, target: x86_64-pc-windows-msvc }
          - { platform: windows-arm64, os: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
      PROGRAM: go-mutants${{ startsWith(matrix.platform, 'windows') && '.exe' || '' }}
      # With the C library linked in, the program needs nothing installed. macOS always has its own.
      RUSTFLAGS: ${{ !startsWith(matrix.platform, 'macos') && '-C target-feature=+crt-static' || '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Build and pack
        run: |
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          .ci/pack-release "$PLATFORM" "target/$TARGET/release/$PROGRAM" target/dist
      - name: Install it as a user would, and run it
        run: |
          sh install.sh target/dist target/installed
          "target/installed/$PROGRAM" -C testdata/demo run --minimum-score 50
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$("target/installed/$PROGRAM" --version)" = "go-mutants ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: target/dist/go-mutants-*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cp ../install.sh .
          sha256sum go-mutants-* install.sh > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file ../CHANGELOG.md ./*
