#!/usr/bin/env bash
# Starts or stops a mail server for the tests, from Debian's aiosmtpd. It relays nothing, and keeps
# what it gets in a Maildir. `start` prints its URL and that folder.
set -euo pipefail
exec 3>&1 1>&2

port=12525
state=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/smtp")

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

running() { [[ -f $state/pid ]] && grep -qs aiosmtpd "/proc/$(<"$state/pid")/cmdline"; }

launch() {
  mkdir -p "$state"
  chmod 700 "$state"
  setsid /usr/bin/python3 -m aiosmtpd --nosetuid --listen 127.0.0.1:$port \
    --class aiosmtpd.handlers.Mailbox "$state/mail" </dev/null >"$state/log" 2>&1 3>&- &
  echo $! >"$state/pid"
  for _ in {1..200}; do
    if running && (: </dev/tcp/127.0.0.1/$port) 2>/dev/null; then return; fi
    sleep 0.1
  done
  tail "$state/log"
  exit 1
}

start() {
  if ! /usr/bin/python3 -c 'import aiosmtpd' 2>/dev/null; then
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-aiosmtpd
  fi
  running || launch
  echo "VEINWAY_TEST_SMTP=smtp://127.0.0.1:$port" >&3
  echo "VEINWAY_TEST_MAILDIR=$state/mail" >&3
}

stop() {
  running || return 0
  kill "$(<"$state/pid")"
  while running; do sleep 0.1; done
  rm "$state/pid"
}

case ${1:-} in
  start) start ;;
  stop) stop ;;
  *) echo "usage: $0 start|stop" && exit 2 ;;
esac
