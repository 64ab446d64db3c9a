#!/usr/bin/env bash
# Installs what the tests need, then runs the linters and every test.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
[ -n "${CHROMIUM:-}" ] || command -v chromium chromium-browser google-chrome > /dev/null || missing+=(chromium)
for program in curl jq; do
    command -v "$program" > /dev/null || missing+=("$program")
done
if [ ${#missing[@]} -gt 0 ]; then
    if ! command -v apt-get > /dev/null; then
        echo "The tests need ${missing[*]} on PATH. CHROMIUM may say where the browser is." >&2
        exit 1
    fi
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" > /dev/null
fi
npm ci --prefix e2e --no-audit --no-fund --ignore-scripts

cargo fmt --all --check
npm run --prefix e2e lint
cargo clippy --workspace --all-targets --locked -- --deny warnings
cargo build --workspace --all-targets --locked
cargo test --workspace --all-targets --locked
npm test --prefix e2e
