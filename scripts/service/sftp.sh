# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# OpenSSH, for SFTP alone. Its one user, `trial`, is known only to that server, so the host gains no account.
# MILLRACE_TEST_SFTP_FOLDER has the user's home, password and keys, and the server's keys.

nss_wrapper() {
  find /usr/lib -maxdepth 2 -name libnss_wrapper.so -print -quit
}

install_sftp() {
  [[ -x /usr/sbin/sshd && -n $(nss_wrapper) ]] || from_debian openssh-server libnss-wrapper openssl
}

start_sftp() {
  local data=$1 port=$2 ids kind
  ids="$EUID:$(id -g)"
  if ((EUID == 0)); then
    ids="$(id -u nobody):$(id -g nobody)"
    mkdir -p /run/sshd
  fi
  mkdir -m 777 "$data/home"
  (umask 077 && openssl rand -hex 16 >"$data/password")
  echo "trial:$(openssl passwd -6 -in "$data/password"):$ids::$data/home:/bin/sh" | cat - /etc/passwd >"$data/passwd"
  for kind in ed25519 ecdsa rsa; do ssh-keygen -qN '' -t "$kind" -f "$data/host_$kind"; done
  ssh-keygen -qN '' -t ed25519 -f "$data/user"
  ssh-keygen -qN 'open sesame' -t rsa -m PEM -f "$data/locked"
  cat "$data/user.pub" "$data/locked.pub" >"$data/authorized"
  launch TERM env LD_PRELOAD="$(nss_wrapper)" NSS_WRAPPER_PASSWD="$data/passwd" NSS_WRAPPER_GROUP=/etc/group \
    /usr/sbin/sshd -De -f /dev/null -h "$data/host_ed25519" -h "$data/host_ecdsa" -h "$data/host_rsa" \
    -o ListenAddress="127.0.0.1:$port" -o PidFile=none -o MaxStartups=200 -o AllowUsers=trial -o StrictModes=no \
    -o AuthorizedKeysFile="$data/authorized" -o KbdInteractiveAuthentication=no -o DisableForwarding=yes \
    -o ForceCommand=internal-sftp -o 'Subsystem=sftp internal-sftp'
  await is_listening "$port"
  export MILLRACE_TEST_SFTP=$port MILLRACE_TEST_SFTP_FOLDER=$data
}
