#!/usr/bin/env bash
# Starts or stops a Redis for the tests, from Debian's package. `start` prints its URL.
set -euo pipefail
exec 3>&1 1>&2

port=16379
state=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/redis")

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

cli() { REDISCLI_AUTH=$(<"$state/password") redis-cli -h 127.0.0.1 -p $port "$@"; }

running() { [[ -f $state/pid && $(cli ping 2>/dev/null) == PONG ]]; }

launch() {
  mkdir -p "$state"
  chmod 700 "$state"
  [[ -f $state/password ]] || od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$state/password"
  # The password goes in on stdin, where the process list does not show it.
  redis-server - --bind 127.0.0.1 --port $port --dir "$state" --save '' --daemonize yes \
    --pidfile "$state/pid" --logfile "$state/log" <<<"requirepass $(<"$state/password")" 3>&-
  for _ in {1..100}; do
    if running; then return; fi
    sleep 0.1
  done
  tail "$state/log"
  exit 1
}

start() {
  if ! command -v redis-server >/dev/null; then
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends redis-server
  fi
  running || launch
  echo "VEINWAY_TEST_REDIS=redis://:$(<"$state/password")@127.0.0.1:$port" >&3
}

stop() {
  running || return 0
  cli shutdown nosave
  while [[ -f $state/pid ]]; do sleep 0.1; done
}

case ${1:-} in
  start) start ;;
  stop) stop ;;
  *) echo "usage: $0 start|stop" && exit 2 ;;
esac
