# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# Oracle's MySQL, which Debian lacks. Its binary log has GTIDs, and the few facts about columns that are its default.

install_mysql() {
  from_conda mysql mysql-server=9
}

start_mysql() {
  local data=$1 port=$2
  local server=("$tools/mysql/bin/mysqld" --no-defaults --datadir="$data" --innodb-redo-log-capacity=32M
    --innodb-doublewrite=OFF --innodb-flush-method=nosync --innodb-flush-log-at-trx-commit=0)
  ((EUID != 0)) || server+=(--user=root)
  "${server[@]}" --initialize-insecure >"$log" 2>&1 || give_up
  launch KILL "${server[@]}" --bind-address=127.0.0.1 --port="$port" --socket="$data.sock" --mysqlx=OFF \
    --max-connections=500 --sync-binlog=0 --server-id=1 --log-bin=bin --gtid-mode=ON --enforce-gtid-consistency=ON
  await grep -q "ready for connections" "$log"
  export MILLRACE_TEST_MYSQL="mysql://root@127.0.0.1:$port/mysql"
}
