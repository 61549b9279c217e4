# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.

install_minio() {
  from_conda minio minio-server
}

# The key lets it encrypt objects, as with SSE-S3 and SSE-KMS.
start_minio() {
  launch KILL env MINIO_UPDATE=off MINIO_BROWSER=off MINIO_ROOT_USER=test MINIO_ROOT_PASSWORD=testtest MINIO_CI_CD=on \
    MINIO_KMS_SECRET_KEY="trial:$(head -c 32 /dev/urandom | base64)" \
    "$tools/minio/bin/minio" server "$1/data" --address "127.0.0.1:$2" --certs-dir "$1/certificates"
  await grep -q '^API:' "$log"
  export MILLRACE_TEST_MINIO=$2
}
