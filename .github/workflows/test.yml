name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-24.04
          - runner: macos-15
          # The other tests need a Unix shell.
          - runner: windows-2022
            arguments: "--test binary -- windows:: applying:: command_line:: mcp:: setup:: watching:: --skip it_ends_with_its_parent"
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo test --locked --no-fail-fast ${{ matrix.arguments }}
