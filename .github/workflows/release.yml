name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch: # a rehearsal: builds and tries the packages, and publishes nothing

permissions:
  contents: read

env:
  VERSION: ${{ github.ref_type == 'tag' && github.ref_name || '0.0.0-dev' }}

defaults:
  run:
    shell: bash

jobs:
  # cgo needs each platform's own C toolchain.
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: go run ./packaging -version "$VERSION"
      - name: Install the packages in an empty project, and find a leak
        run: |
          mkdir -p "$RUNNER_TEMP/try/supabase/migrations" && cd "$RUNNER_TEMP/try"
          echo '{}' > package.json
          cp "$GITHUB_WORKSPACE"/dist/*.tgz .
          npm install --offline ./*.tgz
          echo 'create table notes (user_id uuid references auth.users);' > supabase/migrations/1_notes.sql
          node_modules/.bin/rlsvet check --fail-on never | grep rls-disabled
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            dist/rlsvet_*
            dist/rlsvet-linux-*
            dist/rlsvet-darwin-*
            dist/rlsvet-win32-*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: go run ./packaging -version "$VERSION" -gather
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" --draft --verify-tag --generate-notes dist/*
