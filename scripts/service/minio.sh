# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# Two servers, since MinIO takes a customer's encryption key only over TLS. MILLRACE_TEST_MINIO_TLS has the second one's
# port and its certificate's file. It has the bucket `secure`.

install_minio() {
  from_conda minio minio-server
  command -v openssl >/dev/null || from_debian openssl
}

# launch_minio FOLDER PORT. Its own key lets it encrypt objects, as with SSE-S3 and SSE-KMS.
launch_minio() {
  launch KILL env MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CI_CD=on MINIO_ROOT_USER=test MINIO_ROOT_PASSWORD=testtest \
    MINIO_KMS_SECRET_KEY="trial:$(openssl rand -base64 32)" \
    "$tools/minio/bin/minio" server "$1/data" --address "127.0.0.1:$2" --certs-dir "$1"
  await grep -q "^API: .*:$2" "$log"
}

start_minio() {
  local secure=$1/secure port
  mkdir "$1/plain"
  launch_minio "$1/plain" "$2"
  port=$(free_port)
  mkdir -p "$secure/data/secure"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=minio -keyout "$secure/private.key" \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out "$secure/public.crt" 2>>"$log" || give_up
  launch_minio "$secure" "$port"
  export MILLRACE_TEST_MINIO=$2 MILLRACE_TEST_MINIO_TLS="$port $secure/public.crt"
}
