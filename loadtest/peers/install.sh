#!/usr/bin/env bash
# Installs the peers from their registries, into target/peers and node_modules. What is there stays.
set -euo pipefail
cd "$(dirname "$0")"
root=$(cd ../.. && pwd)/target/peers
mkdir -p "$root/bin"

[ -x "$root/bin/y-sweet" ] || cargo install y-sweet --version 0.9.1 --locked --root "$root"

# Hocuspocus needs Node 22.
if [ ! -x "$root/bin/node" ]; then
    node=$(command -v node)
    if [ "$(node -p 'parseInt(process.versions.node)')" -lt 22 ]; then
        micromamba create --yes --quiet --prefix "$root/node" --override-channels --channel conda-forge nodejs=22
        node=$root/node/bin/node
    fi
    ln -sf "$(readlink -f "$node")" "$root/bin/node"
fi
PATH=$root/bin:$PATH

[ -d node_modules/@hocuspocus ] || npm ci --no-audit --no-fund --ignore-scripts
if ! node -e 'new (require("better-sqlite3"))()' 2> /dev/null; then
    headers=$(dirname "$(dirname "$(readlink -f "$root/bin/node")")")
    npm_config_build_from_source=true npm_config_nodedir=$headers npm rebuild better-sqlite3
fi
