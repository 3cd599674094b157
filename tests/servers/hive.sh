#!/usr/bin/env bash
# Starts or stops an empty warehouse for the tests: a Hive Metastore 2.3 and Spark Thrift Servers,
# from pyspark's jars. `start` prints their URLs.
set -euo pipefail
exec 3>&1 1>&2

port=19083
here=$(cd "$(dirname "$0")" && pwd)
state=$(realpath -m "${VEINWAY_SERVERS:-/tmp/veinway-servers}/hive")

running() { [[ -f $state/pid ]] && grep -qsF "$state/classes" "/proc/$(<"$state/pid")/cmdline"; }

# The server that asks for a password also speaks TLS, under this self-signed certificate.
make_secrets() {
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >password
  local store=(-keystore keys.p12 -storepass:file password -alias server)
  keytool -genkeypair "${store[@]}" -keyalg EC -dname CN=warehouse -ext san=ip:127.0.0.1
  keytool -exportcert "${store[@]}" -rfc -file certificate.pem
}

launch() {
  local spark
  spark=$("$here/spark/install")
  rm -rf "$state"
  mkdir -p "$state/classes"
  chmod 700 "$state"
  cd "$state"
  make_secrets
  javac -proc:none -cp "$spark/jars/*" -d classes "$here/spark/Warehouse.java"
  local settings=(
    spark.master='local[2]' spark.ui.enabled=false spark.sql.shuffle.partitions=1
    spark.sql.codegen.wholeStage=false spark.sql.session.timeZone=Asia/Shanghai
    spark.sql.warehouse.dir="$state/warehouse" hive.metastore.warehouse.dir="$state/warehouse"
    javax.jdo.option.ConnectionURL='jdbc:derby:metastore;create=true' derby.system.durability=test
    datanucleus.schema.autoCreateAll=true hive.metastore.schema.verification=false
    hive.exec.scratchdir="$state/scratch" hive.server2.enable.doAs=false java.io.tmpdir="$state"
  )
  WAREHOUSE_PASSWORD=$(<password) SPARK_LOCAL_IP=127.0.0.1 LC_ALL=C.UTF-8 setsid java \
    -Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "${settings[@]/#/-D}" \
    --add-opens=java.base/{java.lang,java.lang.invoke,java.net,java.nio,java.util}=ALL-UNNAMED \
    --add-opens=java.base/sun.{nio.ch,util.calendar}=ALL-UNNAMED \
    -cp "$state/classes:$spark/jars/*" Warehouse $port </dev/null >log 2>&1 3>&- &
  echo $! >pid
}

await() {
  for _ in {1..600}; do
    sleep 0.5
    running || break
    if (: </dev/tcp/127.0.0.1/$((port + 4))) 2>/dev/null; then return; fi
  done
  tail -n 30 "$state/log"
  echo "The warehouse did not start: see $state/log"
  exit 1
}

start() {
  running || launch
  await
  local metastore=127.0.0.1:$port spark=spark=127.0.0.1
  cat >&3 <<END
VEINWAY_TEST_HIVE=thrift://$metastore?$spark:$((port + 1))
VEINWAY_TEST_HIVE_NOSASL=thrift://$metastore?$spark:$((port + 2))&auth=nosasl
VEINWAY_TEST_HIVE_GUARDED=thrift://reader:$(<"$state/password")@$metastore?$spark:$((port + 3))
VEINWAY_TEST_HIVE_CERTIFICATE=$state/certificate.pem
VEINWAY_TEST_HIVE_SCRIPTS=http://127.0.0.1:$((port + 4))
END
}

stop() {
  running || return 0
  kill "$(<"$state/pid")"
  while running; do sleep 0.2; done
}

case ${1:-} in
  start) start ;;
  stop) stop ;;
  *) echo "usage: $0 start|stop" && exit 2 ;;
esac
