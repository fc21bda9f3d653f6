# docs/sandbox.md says what each job covers, and which of them has been run.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: Linux, runner: ubuntu-24.04 }
          - { system: macOS, runner: macos-15 }
          - { system: Windows, runner: windows-2025 }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          cache: npm
      - name: Install micromamba, with which the sandbox gets Kubernetes and Helm
        if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none

      - name: All that must pass
        if: runner.os == 'Linux'
        run: |
          # Ubuntu restricts user namespaces, and without them the tests of system files are skipped.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          bash .ci/run

      - name: The same tests, on the newer Kubernetes only
        if: runner.os == 'macOS'
        run: npm test -- --tags-filter '!long' --maxWorkers 2

      - name: The tests that need no sandbox
        if: runner.os == 'Windows'
        run: |
          npm ci --include=dev --no-audit --no-fund
          npm run test:portable

      - name: Install the package, and start it
        run: |
          npm install --global "./$(npm pack --silent)"
          svcat version --client
          kubectl-svcat --help
