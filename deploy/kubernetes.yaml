# See docs/how-to/deploying.md. Set the image and SFNODE_ZK before applying this.
#
# The pods never create the cluster, so that a mistyped address cannot start a second one. Create it once, first:
#
#   kubectl run sfnode-init --rm -i --restart=Never --image=registry.example/sfnode:v1.2.3 -- \
#     cluster init --zk zk-0.zk:2181,zk-1.zk:2181,zk-2.zk:2181
apiVersion: apps/v1
kind: StatefulSet # a pod keeps its journal, and its name, under which the node records its last timestamp
metadata:
  name: sfnode
  labels: {app.kubernetes.io/name: sfnode}
spec:
  replicas: 3
  serviceName: sfnode-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: sfnode}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sfnode}
    spec:
      # 5 s of preStop, 0.5 for last requests, 10 to drain, 5 to release the worker ID, 2 for logs.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set SFNODE_ variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch # a journal that was touched hands nothing over
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: sfnode}
      containers:
        - name: sfnode
          image: registry.example/sfnode:v1.2.3
          args: [serve]
          env:
            - name: SFNODE_ZK
              value: zk-0.zk:2181,zk-1.zk:2181,zk-2.zk:2181
            - name: SFNODE_NO_CREATE
              value: "true"
            - name: SFNODE_LISTEN
              value: ":8080"
            - name: SFNODE_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: http, containerPort: 8080}
          volumeMounts:
            - {name: journal, mountPath: /data}
          # Every kind of ID must work once, so that a wrong address stops a rollout at its first pod.
          startupProbe:
            httpGet: {path: "/readyz?for=all", port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 450 # 15 minutes, which outlasts a fence
          # After that, a pod that has lost one store still serves the callers of another.
          readinessProbe:
            httpGet: {path: "/readyz?for=any", port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # Never /readyz: no restart brings ZooKeeper back, and a node recovers by itself.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          lifecycle:
            # Serves on while the Service drops the pod. Needs Kubernetes 1.30; the image has no sleep command.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
  volumeClaimTemplates:
    - metadata: {name: journal}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service # for callers: http://sfnode:8080/v1/id
metadata:
  name: sfnode
  labels: {app.kubernetes.io/name: sfnode}
spec:
  selector: {app.kubernetes.io/name: sfnode}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: v1
kind: Service # for reaching one pod: sfnode-0.sfnode-pods
metadata:
  name: sfnode-pods
  labels: {app.kubernetes.io/name: sfnode}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: sfnode}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sfnode
  labels: {app.kubernetes.io/name: sfnode}
spec:
  # A pod on another host cannot start during a ZooKeeper outage, so this also stops a drain from evicting those that still issue.
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sfnode}
