#!/bin/sh
# Runs a command that uses the sandbox, after the set-up that a fresh clone lacks.
set -eu
cd "$(dirname "$0")/.."

case $(uname -s) in MINGW* | MSYS* | CYGWIN*)
  echo "error: the sandbox does not run on Windows. Use WSL, or npm run test:portable." >&2
  exit 2
  ;;
esac

installed=node_modules/.package-lock.json
if [ ! -f "$installed" ] || [ package-lock.json -nt "$installed" ]; then
  npm ci --include=dev --no-audit --no-fund
fi
node scripts/build.js
node --import tsx sandbox/prefetch.ts

if [ -n "${SVCAT_BTP_OPERATOR:-}" ] && [ -n "${SVCAT_RABBITMQ_OPERATOR:-}" ]; then
  echo "error: the BTP and RabbitMQ operators both need port 9443. Set one of their variables at a time." >&2
  exit 2
fi
if [ -n "${SVCAT_CONTROLLER:-}${SVCAT_CF_OPERATOR:-}${SVCAT_BTP_OPERATOR:-}${SVCAT_RABBITMQ_OPERATOR:-}${SVCAT_ACK_OPERATOR:-}${SVCAT_SQL_OPERATOR:-}${SVCAT_CROSSPLANE_OPERATOR:-}" ]; then
  # Upstream's programs listen on every interface, so they get a network that has only loopback.
  export SVCAT_OWN_NETWORK=1 PATH="$PATH:/usr/sbin:/sbin"
  exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
exec "$@"
