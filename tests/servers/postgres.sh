#!/usr/bin/env bash
# Starts or stops a Postgres for the tests, from Debian's package. `start` prints its URL.
set -euo pipefail
exec 3>&1 1>&2

port=${VEINWAY_POSTGRES_PORT:-15432}
state=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/postgres")

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Postgres refuses to run as root.
as_server() { if ((EUID == 0)); then runuser -u postgres -- "$@"; else "$@"; fi; }

newest_pg_ctl() { compgen -G '/usr/lib/postgresql/*/bin/pg_ctl' | sort -V | tail -n 1; }

pg_ctl() { (cd "$state" && as_server "$(newest_pg_ctl)" --pgdata "$state/data" "$@" 3>&-); }

running() { [[ -d $state/data ]] && pg_ctl status >/dev/null; }

create() {
  mkdir -p "$state"
  chmod 700 "$state"
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$state/password"
  if ((EUID == 0)); then chown -R postgres "$state"; fi
  pg_ctl initdb --silent -o "--username=postgres --pwfile=password --auth=scram-sha-256" \
    -o "--encoding=UTF8 --locale=C.UTF-8"
}

start() {
  if ! newest_pg_ctl >/dev/null; then
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql
  fi
  [[ -d $state/data ]] || create
  running || pg_ctl start --silent --wait --log "$state/log" \
    -o "-h 127.0.0.1 -p $port -c unix_socket_directories='' -c max_connections=500 ${VEINWAY_POSTGRES_OPTIONS:-}" ||
    { tail "$state/log" && exit 1; }
  echo "VEINWAY_TEST_POSTGRES=postgres://postgres:$(<"$state/password")@127.0.0.1:$port/postgres" >&3
}

case ${1:-} in
  start) start ;;
  stop) if running; then pg_ctl stop --silent --wait --mode fast; fi ;;
  *) echo "usage: $0 start|stop" && exit 2 ;;
esac
