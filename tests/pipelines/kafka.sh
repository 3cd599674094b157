#!/usr/bin/env bash
# Starts or stops a Kafka broker and a Connect worker with Debezium, from their Maven artifacts.
set -euo pipefail
exec 3>&1 1>&2

here=$(cd "$(dirname "$0")" && pwd)
home=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/kafka")
run=$home/run
broker=127.0.0.1:19092
controller=127.0.0.1:19093
connect=127.0.0.1:18083
scripting=io.debezium:debezium-scripting:3.5.0.Final
java=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$home/lib/*")

running() { [[ -f $run/$1.pid ]] && grep -qsF "$run/$1.properties" "/proc/$(<"$run/$1.pid")/cmdline"; }

install() {
  if ! command -v mvn >/dev/null; then
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends default-jre-headless maven
  fi
  cmp --silent <(cat "$here"/*.xml) "$home/installed" && return
  rm -rf "${home:?}/lib" "$home/plugins"
  local mvn=(mvn --batch-mode --quiet -DincludeScope=runtime) plugin=$home/plugins/debezium
  "${mvn[@]}" --file "$here/kafka.xml" dependency:copy-dependencies -DoutputDirectory="$home/lib"
  # Second copies of the worker's own libraries would clash with them.
  "${mvn[@]}" --file "$here/debezium.xml" dependency:copy-dependencies -DoutputDirectory="$plugin" \
    -DexcludeGroupIds=org.apache.kafka,org.slf4j,com.fasterxml.jackson.core
  # The jar alone: its dependencies are script engines other than Groovy.
  "${mvn[@]}" --file "$here/debezium.xml" dependency:copy -Dartifact=$scripting -DoutputDirectory="$plugin"
  cat "$here"/*.xml >"$home/installed"
}

configure() {
  rm -rf "$run"
  mkdir -p "$run/secrets"
  chmod 700 "$run"
  cat >"$run/broker.properties" <<CONF
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@$controller
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://$broker,CONTROLLER://$controller
log.dirs=$run/topics
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
CONF
  cat >"$run/worker.properties" <<CONF
bootstrap.servers=$broker
listeners=http://$connect
group.id=connect
plugin.path=$home/plugins
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
config.storage.topic=connect-configs
config.storage.replication.factor=1
offset.storage.topic=connect-offsets
offset.storage.replication.factor=1
offset.storage.partitions=1
status.storage.topic=connect-status
status.storage.replication.factor=1
status.storage.partitions=1
config.providers=dir
config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
config.providers.dir.param.allowed.paths=$run/secrets
# Shorter than the defaults, so that progress shows, and a killed worker is replaced, within seconds.
offset.flush.interval.ms=2000
scheduled.rebalance.max.delay.ms=0
consumer.session.timeout.ms=10000
CONF
  "${java[@]}" kafka.tools.StorageTool format --cluster-id dmVpbndheS10ZXN0LWthZg --config "$run/broker.properties"
}

launch() {
  running "$1" && return
  setsid "${java[@]}" "-Xmx$2" "$3" "$run/$1.properties" </dev/null &>>"$run/$1.log" 3>&- &
  echo $! >"$run/$1.pid"
}

start() {
  install
  running broker || { end worker && configure; }
  launch broker 512m kafka.Kafka
  launch worker 1g org.apache.kafka.connect.cli.ConnectDistributed
  for _ in {1..600}; do
    if curl --silent --fail --max-time 5 "http://$connect/health" >/dev/null; then
      printf 'VEINWAY_TEST_%s\n' "KAFKA=$broker" "CONNECT=http://$connect" "KAFKA_FOLDER=$run" >&3
      return
    fi
    sleep 0.5
    if ! running broker || ! running worker; then break; fi
  done
  tail -n 20 "$run"/*.log
  exit 1
}

# Nothing here is worth a clean shutdown: each start of the broker begins afresh.
end() {
  if running "$1"; then kill -KILL "$(<"$run/$1.pid")"; fi
  while running "$1"; do sleep 0.1; done
}

case ${1:-} in
  start) start ;;
  kill-worker) end worker ;;
  stop) end worker && end broker ;;
  *) echo "usage: $0 start|kill-worker|stop" && exit 2 ;;
esac
