#!/usr/bin/env bash
# Runs PostgreSQL or Redis in the foreground, on loopback, for the tests and the load generator.
#
#   scripts/service.sh postgres|redis DIRECTORY PORT [OPTION...]
set -euo pipefail
service=$1 directory=$2 port=$3
shift 3

case $service in
redis)
    exec redis-server --bind 127.0.0.1 --port "$port" --dir "$directory" --save '' --loglevel warning "$@"
    ;;
postgres)
    PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    # PostgreSQL refuses to run as root.
    as_user=(env)
    if [ "$(id -u)" = 0 ]; then
        chown -R nobody "$directory"
        as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
    fi
    cd "$directory"
    [ -d pg ] || "${as_user[@]}" initdb -D pg -U remora -E UTF8 --no-locale --no-sync -A trust > /dev/null
    exec "${as_user[@]}" postgres -D pg -h 127.0.0.1 -p "$port" -k '' -c log_min_messages=panic "$@"
    ;;
esac
