#!/usr/bin/env bash
# Installs what the tests need, then runs the linters and every test.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
[ -n "${CHROMIUM:-}" ] || command -v chromium chromium-browser google-chrome > /dev/null || missing+=(chromium)
PATH=$PATH:/usr/sbin:$PWD/target/tools/bin
for program in curl git jq nginx openssl redis-server sqlite3; do
    command -v "$program" > /dev/null || missing+=("$program")
done
command -v initdb > /dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' > /dev/null || missing+=(postgresql)
if [ ${#missing[@]} -gt 0 ]; then
    if ! command -v apt-get > /dev/null; then
        echo "The tests need ${missing[*]} on PATH. CHROMIUM may say where the browser is." >&2
        exit 1
    fi
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" > /dev/null
fi
if ! command -v weed > /dev/null || ! command -v cargo-deny > /dev/null; then
    if ! conda=$(command -v micromamba mamba conda | head -n 1; true) || [ -z "$conda" ]; then
        echo "The tests need SeaweedFS's weed and cargo-deny on PATH, or micromamba, mamba or conda to install them." >&2
        exit 1
    fi
    "$conda" create --yes --quiet --prefix "$PWD/target/tools" --override-channels --channel conda-forge seaweedfs=4 cargo-deny=0.19
fi
for package in editor e2e sdk; do
    npm ci --prefix "$package" --no-audit --no-fund --ignore-scripts
done

cargo fmt --all --check
cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo-deny --workspace --locked check --hide-inclusion-graph licenses sources
npm run --prefix e2e lint
npm run --prefix editor check
cargo clippy --workspace --all-targets --locked -- --deny warnings
cargo build --workspace --all-targets --locked
RELAY=$PWD/target/debug/relay npm run --prefix sdk build
cargo test --workspace --all-targets --locked
# The end-to-end tests leave a core idle for it.
nice cargo clippy --manifest-path fuzz/Cargo.toml --quiet --locked -- --deny warnings &
npm test --prefix e2e
wait $!
