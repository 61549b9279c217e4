# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# Sail, a Spark Connect server that needs no JVM.

install_sail() {
  from_pypi sail pysail==0.7.2 pyspark-client==4.1.2
}

start_sail() {
  # With keys and an endpoint of its own, it asks no cloud for any. Name minio before it to have a store there.
  launch KILL env -C "$1" AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=testtest AWS_REGION=us-east-1 \
    AWS_ENDPOINT="http://127.0.0.1:${MILLRACE_TEST_MINIO:-1}" AWS_ALLOW_HTTP=true AWS_EC2_METADATA_DISABLED=true \
    "$tools/sail/bin/sail" spark server --ip 127.0.0.1 --port "$2"
  await is_listening "$2"
  export MILLRACE_TEST_SAIL="sc://127.0.0.1:$2" MILLRACE_SAIL="$tools/sail/bin/sail"
}
