# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# Sail, a Spark Connect server that needs no JVM.

install_sail() {
  from_pypi sail pysail==0.7.2 pyspark-client==4.1.2
}

start_sail() {
  launch KILL env -C "$1" "$tools/sail/bin/sail" spark server --ip 127.0.0.1 --port "$2"
  await is_listening "$2"
  export MILLRACE_TEST_SAIL="sc://127.0.0.1:$2"
}
