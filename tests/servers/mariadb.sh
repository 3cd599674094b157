#!/usr/bin/env bash
# Starts or stops a MariaDB for the tests, from Debian's package. `start` prints its URL.
set -euo pipefail
exec 3>&1 1>&2

port=${VEINWAY_MARIADB_PORT:-13306}
state=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/mariadb")
server=/usr/sbin/mariadbd
options=(--no-defaults --datadir="$state/data" --skip-name-resolve)
if ((EUID == 0)); then options+=(--user=mysql); fi

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

admin() {
  MYSQL_PWD=$(<"$state/password") mariadb-admin --no-defaults -h 127.0.0.1 -P "$port" -u root "$@"
}

running() { [[ -f $state/pid ]] && admin status &>/dev/null; }

create() {
  mkdir -p "$state"
  chmod 700 "$state"
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$state/password"
  cat >"$state/init.sql" <<SQL
CREATE OR REPLACE USER root@'127.0.0.1' IDENTIFIED BY '$(<"$state/password")';
GRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION;
SQL
  if ((EUID == 0)); then chown -R mysql "$state"; fi
  mariadb-install-db "${options[@]}" --skip-test-db >/dev/null
}

launch() {
  read -ra extra <<<"${VEINWAY_MARIADB_OPTIONS:-}"
  setsid "$server" "${options[@]}" "${extra[@]}" --bind-address=127.0.0.1 --port="$port" --socket="$state/socket" \
    --pid-file="$state/pid" --init-file="$state/init.sql" --max-connections=500 \
    --character-set-server=utf8mb4 </dev/null &>"$state/log" 3>&- &
  for _ in {1..300}; do
    if running; then return; fi
    sleep 0.2
  done
  tail "$state/log"
  exit 1
}

start() {
  if [[ ! -x $server ]]; then
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends mariadb-server
  fi
  [[ -d $state/data ]] || create
  running || launch
  echo "VEINWAY_TEST_MYSQL=mysql://root:$(<"$state/password")@127.0.0.1:$port" >&3
}

stop() {
  running || return 0
  admin shutdown
  while [[ -f $state/pid ]]; do sleep 0.2; done
}

case ${1:-} in
  start) start ;;
  stop) stop ;;
  *) echo "usage: $0 start|stop" && exit 2 ;;
esac
