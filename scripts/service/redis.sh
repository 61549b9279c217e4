# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# The same server has TLS on the port in MILLRACE_TEST_REDIS_TLS, with the certificate in MILLRACE_TEST_REDIS_PEM.

install_redis() {
  { command -v redis-server && command -v openssl; } >/dev/null || from_debian redis-server openssl
}

start_redis() {
  local data=$1 port=$2 tls_port
  tls_port=$(free_port)
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis -keyout "$data/key.pem" \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out "$data/certificate.pem" 2>"$log" || give_up
  launch KILL redis-server --bind 127.0.0.1 --port "$port" --dir "$data" --save '' --tls-port "$tls_port" \
    --tls-cert-file "$data/certificate.pem" --tls-key-file "$data/key.pem" --tls-auth-clients no
  await redis-cli -p "$port" ping
  export MILLRACE_TEST_REDIS=$port MILLRACE_TEST_REDIS_TLS=$tls_port MILLRACE_TEST_REDIS_PEM="$data/certificate.pem"
}
