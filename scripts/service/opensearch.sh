# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.

install_opensearch() {
  from_conda opensearch opensearch
}

start_opensearch() {
  local data=$1 port=$2 prefix=$tools/opensearch as_owner=()
  mkdir -p "$prefix/libexec/opensearch/plugins" "$data/own/tmp"
  # It refuses to run as root, and another user may be unable to enter root's folders.
  if ((EUID == 0)); then
    cp -al "$prefix" "$data/program" 2>/dev/null || cp -a --remove-destination "$prefix/." "$data/program"
    prefix=$data/program
    as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)
  fi
  cp -r "$prefix/libexec/opensearch/config" "$data/own"
  sed -i '/gc\.log/d' "$data/own/config/jvm.options"
  ((EUID != 0)) || chown -R nobody "$data/own"
  launch KILL "${as_owner[@]}" env OPENSEARCH_JAVA_HOME="$prefix/lib/jvm" OPENSEARCH_PATH_CONF="$data/own/config" \
    OPENSEARCH_TMPDIR="$data/own/tmp" OPENSEARCH_JAVA_OPTS='-Xms768m -Xmx768m -XX:TieredStopAtLevel=1' \
    "$prefix/libexec/opensearch/bin/opensearch" -Ediscovery.type=single-node -Enetwork.host=127.0.0.1 \
    -Ehttp.port="$port" -Etransport.port="$(free_port)" -Epath.data="$data/own/data" -Epath.logs="$data/own/logs" \
    -Ecluster.routing.allocation.disk.threshold_enabled=false
  await grep -q 'recovered \[0\] indices' "$log"
  await is_listening "$port"
  export MILLRACE_TEST_OPENSEARCH=$port
}
