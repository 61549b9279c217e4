# shellcheck shell=bash
# Only the program, for the tests that start an InfluxDB of their own because they also kill it.

install_influxd() {
  command -v influxd >/dev/null || from_debian influxdb
}
