# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# InfluxDB 1, whose administrator is `admin`, with the password `p@ss word`.

install_influxdb() {
  { command -v influxd && command -v curl; } >/dev/null || from_debian influxdb curl
}

start_influxdb() {
  local data=$1 port=$2
  cat >"$data/influxdb.conf" <<END
reporting-enabled = false
bind-address = "127.0.0.1:$(free_port)"
[meta]
dir = "$data/meta"
[data]
dir = "$data/data"
wal-dir = "$data/wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:$port"
auth-enabled = true
log-enabled = false
END
  launch KILL influxd -config "$data/influxdb.conf"
  await curl -f --noproxy '*' "http://127.0.0.1:$port/query" \
    --data-urlencode "q=CREATE USER admin WITH PASSWORD 'p@ss word' WITH ALL PRIVILEGES"
  export MILLRACE_TEST_INFLUXDB=$port
}
