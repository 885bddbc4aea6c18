name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  everything:
    name: All tests and lints on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      - uses: Swatinem/rust-cache@v2
      # Ubuntu keeps user namespaces from unprivileged programs, and tests need them.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap postgresql webkit2gtk-driver xvfb
      - run: pipx install uv && npm install --global pnpm@10
      - run: GOBIN=$HOME/.local/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - run: .ci/run

  platforms:
    name: Rules, imports and the loop on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      TANDEM_BOARD: require
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --test rules --test import
      - run: cargo test --locked --test local links
      - name: Missions under Seatbelt
        if: runner.os == 'macOS'
        run: cargo test --locked --test local --test cli sandbox
      - run: cargo build --locked
      - run: scripts/smoke target/debug/tandem
