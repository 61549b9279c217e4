# One hub on SQLite. It has no rights in the cluster. docs/provisioning.md says what to change.
apiVersion: v1
kind: Namespace
metadata:
  name: millrace
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: millrace-hub
  namespace: millrace
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: millrace-hub
  namespace: millrace
spec:
  selector: {app.kubernetes.io/name: millrace, app.kubernetes.io/component: hub}
  ports:
    - {name: http, port: 7400, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-hub
  namespace: millrace
spec:
  replicas: 1
  # Only one hub can have the data folder.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: millrace, app.kubernetes.io/component: hub}
  template:
    metadata:
      labels: {app.kubernetes.io/name: millrace, app.kubernetes.io/component: hub}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hub
          image: millrace:0.1.0
          args:
            - hub
            - --bind=0.0.0.0
            - --port=7400
            - --data-dir=/var/lib/millrace/hub
            # Where browsers reach it. This one suits `kubectl port-forward`.
            - --public-url=http://127.0.0.1:7400
          env:
            # With this Secret, the hub uses PostgreSQL or MariaDB.
            - name: MILLRACE_DATABASE
              valueFrom:
                secretKeyRef: {name: millrace-database, key: url, optional: true}
          ports:
            - {name: http, containerPort: 7400}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/millrace}
            - {name: tmp, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: millrace-hub}
        - name: tmp
          emptyDir: {}
