# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# POSTGRES_OPTIONS is added to its command line.

postgres_bin() {
  find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1 || true
}

install_postgres() {
  [[ -n $(postgres_bin) ]] || from_debian postgresql
}

start_postgres() {
  local data=$1 port=$2 bin as_owner=() options
  read -ra options <<<"${POSTGRES_OPTIONS:-}"
  bin=$(postgres_bin)
  # PostgreSQL refuses to run as root.
  if ((EUID == 0)); then
    chown postgres "$data"
    as_owner=(setpriv --reuid postgres --regid postgres --init-groups)
  fi
  "${as_owner[@]}" "$bin/initdb" -D "$data" -U millrace -A trust -E UTF8 --no-locale --no-sync >"$log" 2>&1 || give_up
  # Members of with_password need theirs, and no other role does.
  sed -i '1i host all +with_password 127.0.0.1/32 scram-sha-256' "$data/pg_hba.conf"
  launch QUIT "${as_owner[@]}" "$bin/postgres" -D "$data" -h 127.0.0.1 -p "$port" -k '' -c fsync=off \
    -c max_connections=500 -c wal_level=logical -c max_replication_slots=100 -c max_wal_senders=100 "${options[@]}"
  await "$bin/pg_isready" -h 127.0.0.1 -p "$port" -U millrace -d postgres
  export MILLRACE_TEST_POSTGRES="postgres://millrace@127.0.0.1:$port/postgres"
  "$bin/psql" -qX "$MILLRACE_TEST_POSTGRES" -c "CREATE ROLE with_password" || give_up
}
