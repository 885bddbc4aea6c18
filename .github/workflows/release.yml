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
        # The oldest Linux on offer, because a binary needs at least the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      - run: scripts/package
      - name: The tag is the version
        run: test "$(target/release/tandem --version)" = "tandem ${GITHUB_REF_NAME#v}"
      - run: scripts/smoke target/release/tandem
      - name: Keep one copy of the launcher
        if: matrix.os != 'ubuntu-22.04'
        run: rm "target/package/tandem-board-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.os }}
          path: target/package

  publish:
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: package-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes tandem-*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish to npm, the launcher last
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          [[ -n $NPM_TOKEN ]] || { echo 'There is no NPM_TOKEN, so nothing goes to npm.'; exit; }
          npm config set "$(npm config get registry | cut -d : -f 2-):_authToken" "$NPM_TOKEN"
          for package in ./tandem-board-[a-z]*.tgz "./tandem-board-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --access public "$package"
          done
