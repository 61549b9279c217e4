# The provisioning agent. Its token goes in a Secret, as docs/provisioning.md shows.
#
# Whoever may write a deployment may mount any Secret of the engines' namespace and use its ServiceAccounts. So the
# agent and its token live in another.
apiVersion: v1
kind: Namespace
metadata:
  name: millrace
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: millrace-engines
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: millrace-agent
  namespace: millrace
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: millrace-agent
  namespace: millrace-engines
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update]
  # To choose which Pods go when a deployment shrinks.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: millrace-agent
  namespace: millrace-engines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: millrace-agent}
subjects:
  - {kind: ServiceAccount, name: millrace-agent, namespace: millrace}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-agent
  namespace: millrace
spec:
  # The hub listens to one process for each agent.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: millrace, app.kubernetes.io/component: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: millrace, app.kubernetes.io/component: agent}
    spec:
      serviceAccountName: millrace-agent
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: millrace:0.1.0
          args:
            - agent
            # The engines are given this address too.
            - --hub=http://millrace-hub.millrace.svc:7400
            - --namespace=millrace-engines
          env:
            - name: MILLRACE_AGENT_TOKEN
              valueFrom:
                secretKeyRef: {name: millrace-agent, key: token}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
