# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.
# A control plane with no node, so its Pods stay pending. MILLRACE_TEST_KUBERNETES is an administrator's kubeconfig, and
# MILLRACE_TEST_KUBECTL the program.

install_kubernetes() {
  from_conda kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd
  command -v openssl >/dev/null || from_debian openssl
}

start_kubernetes() {
  local data=$1 port=$2 bin=$tools/kubernetes/bin token etcd peer
  local kubectl=("$bin/kubectl" --kubeconfig "$data/kubeconfig" --cache-dir "$data/cache")
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >"$data/tokens.csv"
  openssl genrsa -out "$data/accounts.key" 2048 2>>"$log" || give_up
  etcd=$(free_port)
  peer=$(free_port)
  launch KILL "$bin/etcd" --data-dir "$data/etcd" --unsafe-no-fsync --listen-peer-urls "http://127.0.0.1:$peer" \
    --listen-client-urls "http://127.0.0.1:$etcd" --advertise-client-urls "http://127.0.0.1:$etcd"
  await is_listening "$etcd"

  cat >"$data/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:$port", certificate-authority: "$data/apiserver.crt"}}]
users: [{name: test, user: {token: "$token"}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
END
  launch KILL "$bin/kube-apiserver" --etcd-servers="http://127.0.0.1:$etcd" --bind-address=127.0.0.1 \
    --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --secure-port="$port" --cert-dir="$data" \
    --token-auth-file="$data/tokens.csv" --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24 \
    --service-account-issuer=https://localhost --service-account-key-file="$data/accounts.key" \
    --service-account-signing-key-file="$data/accounts.key"
  await "${kubectl[@]}" get --raw /readyz

  launch KILL "$bin/kube-controller-manager" --kubeconfig="$data/kubeconfig" --secure-port=0 --leader-elect=false \
    --controllers=deployment,replicaset,serviceaccount,garbagecollector,namespace,resourcequota
  await "${kubectl[@]}" get serviceaccount default
  export MILLRACE_TEST_KUBERNETES=$data/kubeconfig MILLRACE_TEST_KUBECTL=$bin/kubectl
}
