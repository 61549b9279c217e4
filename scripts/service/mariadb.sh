# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.

install_mariadb() {
  [[ -x /usr/sbin/mariadbd ]] || from_debian mariadb-server
}

start_mariadb() {
  local data=$1 port=$2
  local options=(--no-defaults --datadir="$data" --tmpdir="$data.tmp" --innodb-log-file-size=32M)
  ((EUID != 0)) || options+=(--user=root)
  # A server that starts deletes the temporary tables of any other in the same folder.
  mkdir "$data.tmp"
  mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db >"$log" 2>&1 || give_up
  launch KILL /usr/sbin/mariadbd "${options[@]}" --bind-address=127.0.0.1 --port="$port" --socket="$data.sock" \
    --max-connections=500 --innodb-flush-log-at-trx-commit=0 --innodb-file-per-table=0 --skip-sync-frm \
    --debug-no-sync --server-id=1 --log-bin=bin --binlog-format=ROW --binlog-row-metadata=FULL
  await mariadb-admin --no-defaults --socket="$data.sock" -u root ping
  export MILLRACE_TEST_MARIADB="mysql://root@127.0.0.1:$port/mysql"
}
