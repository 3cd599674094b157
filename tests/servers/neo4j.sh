#!/usr/bin/env bash
# Starts or stops a Neo4j for tests, from its Maven artifacts. `start` prints its URL.
set -euo pipefail

home=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/neo4j")
pom=$(cd "$(dirname "$0")" && pwd)/neo4j/pom.xml
port=17687

running() {
  [[ -f $home/pid ]] && grep -qsF -- "--home-dir=$home" "/proc/$(<"$home/pid")/cmdline"
}

install() {
  if ! command -v mvn >/dev/null; then
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends default-jre-headless maven
  fi
  if ! cmp --silent "$pom" "$home/pom.xml"; then
    rm -rf "${home:?}/lib"
    mvn --batch-mode --quiet --file "$pom" dependency:copy-dependencies -DoutputDirectory="$home/lib"
    cp "$pom" "$home/pom.xml"
  fi
}

configure() {
  cat >"$home/conf/neo4j.conf" <<CONF
server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:$port
server.http.enabled=false
server.https.enabled=false
dbms.security.auth_enabled=true
# A test of a wrong password must not lock the other tests out.
dbms.security.auth_max_failed_attempts=0
dbms.usage_report.enabled=false
client.allow_telemetry=false
server.bolt.telemetry.enabled=false
dbms.security.allow_csv_import_from_file_urls=false
# With the heap below, enough for 1,000,000 nodes and 2,000,000 edges.
server.memory.pagecache.size=2g
db.tx_log.rotation.retention_policy=keep_none
CONF
  [[ -f $home/password ]] || od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$home/password"
  if [[ ! -e $home/data/dbms/auth.ini ]]; then
    NEO4J_HOME=$home NEO4J_CONF=$home/conf java -cp "$home/lib/*" \
      org.neo4j.cli.AdminTool dbms set-initial-password "$(<"$home/password")"
  fi
}

launch() {
  : >"$home/server.log"
  setsid java -Xmx2g -XX:+UseParallelGC -cp "$home/lib/*" \
    --add-opens=java.base/{java.nio,java.io,sun.nio.ch}=ALL-UNNAMED \
    org.neo4j.server.CommunityEntryPoint --home-dir="$home" --config-dir="$home/conf" \
    --console-mode </dev/null >>"$home/server.log" 2>&1 &
  echo $! >"$home/pid"
}

await() {
  for _ in {1..360}; do
    sleep 0.5
    running || break
    grep -q 'Started\.$' "$home/server.log" && return
  done
  tail -n 30 "$home/server.log"
  echo "Neo4j did not start: see $home/server.log"
  return 1
}

case ${1:-} in
start)
  mkdir -p "$home/conf"
  chmod 700 "$home"
  {
    if ! running; then
      install
      configure
      launch
    fi
    await
  } >&2
  echo "VEINWAY_TEST_NEO4J=bolt://neo4j:$(<"$home/password")@127.0.0.1:$port"
  ;;
stop)
  if running; then kill "$(<"$home/pid")"; fi
  while running; do sleep 0.5; done
  ;;
*)
  echo "usage: $0 start|stop" >&2
  exit 2
  ;;
esac
