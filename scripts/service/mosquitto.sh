# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# Anyone may use its first port. That in MILLRACE_TEST_MOSQUITTO_TLS has TLS, with the certificate in
# MILLRACE_TEST_MOSQUITTO_PEM, and takes only the user `reader` with the password `p@ss word`.

install_mosquitto() {
  { [[ -x /usr/sbin/mosquitto ]] && command -v openssl >/dev/null; } || from_debian mosquitto openssl
}

start_mosquitto() {
  local data=$1 port=$2 tls_port
  tls_port=$(free_port)
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mosquitto -keyout "$data/key.pem" \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out "$data/certificate.pem" 2>"$log" || give_up
  mosquitto_passwd -b -c "$data/passwords" reader 'p@ss word' || give_up
  cat >"$data/mosquitto.conf" <<END
per_listener_settings true
user $(id -un)
max_queued_messages 100000
set_tcp_nodelay true
listener $port 127.0.0.1
allow_anonymous true
listener $tls_port 127.0.0.1
password_file $data/passwords
certfile $data/certificate.pem
keyfile $data/key.pem
END
  launch KILL /usr/sbin/mosquitto -c "$data/mosquitto.conf"
  await is_listening "$tls_port"
  export MILLRACE_TEST_MOSQUITTO=$port MILLRACE_TEST_MOSQUITTO_TLS=$tls_port
  export MILLRACE_TEST_MOSQUITTO_PEM="$data/certificate.pem"
}
