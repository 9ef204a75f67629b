name: Release

on:
  push:
    tags: ["v*"]
  # Builds and tries the packages, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Static programs start on any distribution.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, build: zigbuild }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, build: zigbuild }
          - { runner: macos-15, target: aarch64-apple-darwin, build: build }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, build: build }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc, build: build }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      TARGET: ${{ matrix.target }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: matrix.build == 'zigbuild'
        run: pip install --requirement tools/zig-requirements.txt
      - run: cargo ${{ matrix.build }} --release --locked --features temporal --target "$TARGET"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("target/$TARGET/release/graphflow" --version)" = "graphflow ${GITHUB_REF_NAME#v}"
      - run: python tools/package.py --programs "target/$TARGET/release"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/packages/*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      # npm trusts this workflow, so there is no token to keep.
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Publish the archives and the extensions
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes built/*/*.{tar.gz,zip,sha256,vsix}
      - name: Publish each platform's package, and then the launcher
        run: |
          for package in built/*/graphflow-cli-{linux,darwin,win32}-*.tgz "built/ubuntu-24.04/graphflow-cli-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "./$package" --access public
          done
