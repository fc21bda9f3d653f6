#!/bin/sh
# Runs a command that uses the sandbox, after the set-up that a fresh clone lacks.
set -eu
cd "$(dirname "$0")/.."

installed=node_modules/.package-lock.json
if [ ! -f "$installed" ] || [ package-lock.json -nt "$installed" ]; then
  npm ci --include=dev --no-audit --no-fund
fi
node scripts/build.js
node --import tsx sandbox/prefetch.ts

if [ -n "${SVCAT_CONTROLLER:-}" ]; then
  # Service Catalog listens on every interface, so it gets a network that has only loopback.
  export SVCAT_OWN_NETWORK=1 PATH="$PATH:/usr/sbin:/sbin"
  exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
exec "$@"
