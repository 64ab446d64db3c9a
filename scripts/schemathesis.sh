#!/usr/bin/env bash
# Runs schemathesis against a relay of its own. Needs `pip install schemathesis`. Arguments go to `schemathesis run`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
relay=${REMORA_BIN_DIR:-$root/target/debug}/relay
cd "$(mktemp -d)"

# DOIs are looked up at the relay itself, which knows none, so nothing leaves this machine.
export RELAY_PORT=${RELAY_PORT:-19876} RELAY_MCP_PORT=0
export RELAY_URL=http://127.0.0.1:$RELAY_PORT
RELAY_DOI_URL=$RELAY_URL/doi "$relay" > relay.log 2>&1 &
trap 'kill $!; wait; rm -r "$PWD"' EXIT
curl -sf --retry 20 --retry-all-errors --retry-delay 1 -o /dev/null "$RELAY_URL/health"

RELAY_TOKEN=$("$relay" token create --name schemathesis --scope admin)
RELAY_TOKEN=$RELAY_TOKEN SCHEMATHESIS_HOOKS=$root/scripts/schemathesis_hooks.py PYTHONDONTWRITEBYTECODE=1 \
    schemathesis run "$RELAY_URL/openapi.json" --header "Authorization: Bearer $RELAY_TOKEN" \
    --checks not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance \
    --phases examples,coverage,fuzzing "$@"
