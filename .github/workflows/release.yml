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
  test:
    uses: ./.github/workflows/test.yml

  package:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      # A binary needs at least the glibc that it was built with, and Ubuntu 22.04 and Debian 12 have older ones than the runner.
      - name: Build on Ubuntu 22.04, and package
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$HOME:$HOME" --workdir "$PWD" \
            --env HOME --env TANDEM_BOARD=require buildpack-deps:jammy \
            bash -c 'PATH=$HOME/.cargo/bin:$PATH cargo build --locked --release'
          scripts/package --binary target/release/tandem
      - if: runner.os != 'Linux'
        run: scripts/package
      - name: The tag is the version
        run: test "$(target/release/tandem --version)" = "tandem ${GITHUB_REF_NAME#v}"
      - run: scripts/smoke target/release/tandem
      - name: Keep one copy of the launcher
        if: matrix.os != 'ubuntu-24.04'
        run: rm "target/package/tandem-board-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v6
        with:
          name: package-${{ matrix.os }}
          path: target/package

  publish:
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: package-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes tandem-*
        env:
          GH_TOKEN: ${{ github.token }}

  npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    # npm trusts this workflow itself, so there is no token. That takes npm 11.5.1, which Node 24 has.
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          pattern: package-*
          merge-multiple: true
      - name: Publish, the launcher last
        run: |
          for package in ./tandem-board-[a-z]*.tgz "./tandem-board-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --access public "$package"
          done
