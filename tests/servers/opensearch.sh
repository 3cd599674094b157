#!/usr/bin/env bash
# Starts or stops an OpenSearch for the tests, from conda-forge. `start` prints its URL.
# That build has no security plugin, so the server takes no password.
set -euo pipefail
exec 3>&1 1>&2

port=19200
url=http://127.0.0.1:$port
state=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/opensearch")
home=$state/env/libexec/opensearch

# OpenSearch refuses to run as root.
as_server() { if ((EUID == 0)); then runuser -u nobody -- "$@"; else "$@"; fi; }

running() { [[ -s $state/run/pid ]] && grep -qsF "$home" "/proc/$(<"$state/run/pid")/cmdline"; }

install() {
  if ! command -v micromamba >/dev/null; then
    echo "OpenSearch is installed with micromamba, which is not on the PATH: see https://mamba.readthedocs.io"
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$state/env" --channel conda-forge opensearch=3.5
}

configure() {
  mkdir -p "$home/plugins" "$state/run"
  cp -r "$home/config" "$state/run"
  sed -i '/Xlog:gc/d' "$state/run/config/jvm.options"
  cat >"$state/run/config/opensearch.yml" <<END
network.host: 127.0.0.1
http.port: $port
transport.port: $((port + 100))
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
path.data: $state/run/data
path.logs: $state/run/logs
END
  if ((EUID == 0)); then chown -R nobody "$state/run"; fi
}

start() {
  [[ -x $home/bin/opensearch ]] || install
  if ! running; then
    configure
    as_server setsid env OPENSEARCH_JAVA_HOME="$state/env/lib/jvm" \
      OPENSEARCH_PATH_CONF="$state/run/config" OPENSEARCH_JAVA_OPTS="-Xms1g -Xmx1g" \
      "$home/bin/opensearch" --daemonize --pidfile "$state/run/pid" \
      </dev/null >"$state/log" 2>&1 3>&- || { tail "$state/log" && exit 1; }
  fi
  curl --fail --silent --retry 180 --retry-delay 1 --retry-all-errors \
    --output /dev/null "$url/_cluster/health?wait_for_status=yellow" ||
    { tail "$state/log" "$state/run/logs/opensearch.log" && exit 1; }
  echo "VEINWAY_TEST_ELASTICSEARCH=$url" >&3
}

stop() {
  running || return 0
  kill "$(<"$state/run/pid")"
  while running; do sleep 0.2; done
}

case ${1:-} in
  start) start ;;
  stop) stop ;;
  *) echo "usage: $0 start|stop" && exit 2 ;;
esac
