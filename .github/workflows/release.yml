# Builds the site, the npm package and the wheels, and attaches them to the release of a tag such as v1.2.3.
# It publishes to no registry. Started by hand on a branch, it only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

defaults:
  run:
    shell: bash

jobs:
  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: node scripts/version.js --check ${TAG:+"$TAG"}
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - name: Build the page, and pack it for npm and for hosts
        run: |
          mkdir release
          npm pack --pack-destination release
          version=$(node --print "require('./package.json').version")
          (cd dist && zip -qr "../release/fuselens-site-$version.zip" .)
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: dist
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: release-web
          path: release
          if-no-files-found: error

  wheel:
    needs: page
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      # Where scripts/wheel/backend.py would put it.
      - uses: actions/download-artifact@v4
        with:
          name: page
          path: target/wheel-data/data/share/fuselens/page
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out release
      - name: Install the wheel, and use it
        run: |
          python -m pip install release/*.whl
          cd "$RUNNER_TEMP"
          cp "$GITHUB_WORKSPACE/target/wheel-data/data/share/fuselens/page/samples/classifier.tflite" model.tflite
          fuselens optimize model.tflite -o model.tflite
          fuselens view model.tflite --port 8123 &
          trap 'kill $!' EXIT
          get() { curl --fail --silent --show-error --retry 5 --retry-connrefused "http://127.0.0.1:8123/$1"; }
          get model/model.tflite | cmp - model.tflite
          get index.html | grep '<title>Fuselens'
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.target }}
          path: release
          if-no-files-found: error

  attach:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
          path: release
      - run: |
          gh release view "$TAG" >/dev/null || gh release create "$TAG" --verify-tag --notes "See CHANGELOG.md."
          gh release upload "$TAG" release/* --clobber
        env:
          TAG: ${{ github.ref_name }}
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
