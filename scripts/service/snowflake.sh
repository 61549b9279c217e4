# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# fakesnow, an emulator of Snowflake on DuckDB. It fails at import with version 5 of the connector.

install_snowflake() {
  command -v openssl >/dev/null || from_debian openssl
  from_pypi fakesnow 'fakesnow[server]==0.12.1' 'snowflake-connector-python<5'
}

start_snowflake() {
  launch KILL env -C "$1" TMPDIR="$1" "$tools/fakesnow/bin/fakesnow" -s --host 127.0.0.1 -p "$2"
  await is_listening "$2"
  export MILLRACE_TEST_SNOWFLAKE="http://127.0.0.1:$2"
}
