#!/usr/bin/env bash
# Builds target/remora-VERSION-PLATFORM.tar.gz: the relay, its manual and the notices of all that is in it.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked
platform=$(rustc --print host-tuple)
name=remora-$(cargo pkgid remora-relay | sed 's/.*[@#]//')-$platform
staging=$(mktemp -d)
trap 'rm -r "$staging"' EXIT

mkdir "$staging/$name"
cp -R target/release/relay README.md LICENSE docs "$staging/$name"
strip "$staging/$name/relay"
node scripts/notices.mjs "$platform" > "$staging/$name/THIRD-PARTY-NOTICES.txt"
tar -czf "target/$name.tar.gz" -C "$staging" "$name"
echo "target/$name.tar.gz"
