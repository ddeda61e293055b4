apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: grafana
    opkit.dev/workload: opkit-grafana
  name: opkit-grafana-datasources
  namespace: opkit-system
data:
  datasources.yaml: |
    apiVersion: 1
    datasources:
      - name: "prometheus"
        type: "prometheus"
        url: "http://127.0.0.1:9090"
        uid: "prometheus"
        access: "proxy"
        isDefault: true
        editable: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: grafana
    opkit.dev/workload: opkit-grafana
  name: opkit-grafana-providers
  namespace: opkit-system
data:
  providers.yaml: |
    apiVersion: 1
    providers:
      - name: "dashboards"
        type: "file"
        options:
          path: "/etc/grafana/dashboards"
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: grafana
    opkit.dev/workload: opkit-grafana
  name: opkit-grafana-dashboards
  namespace: opkit-system
data:
  operator.json: "{\"timezone\":\"browser\",\"editable\":true,\"graphTooltip\":1,\"fiscalYearStartMonth\":0,\"schemaVersion\":42,\"templating\":{},\"annotations\":{},\"title\":\"Operator\",\"tags\":[\"operator\"],\"time\":{\"from\":\"now-1h\",\"to\":\"now\"},\"refresh\":\"30s\",\"panels\":[{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"ops\",\"min\":0},\"overrides\":[]},\"title\":\"Reconcile rate\",\"description\":\"Passes a second, by result.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":0,\"y\":0},\"targets\":[{\"expr\":\"sum by (controller, result) (rate(controller_runtime_reconcile_total{job=\\\"operator\\\"}[$__rate_interval]))\",\"refId\":\"A\",\"legendFormat\":\"{{controller}} {{result}}\"}],\"id\":1},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"ops\",\"min\":0},\"overrides\":[]},\"title\":\"Reconcile errors\",\"description\":\"Passes that failed. A refused one waits for its spec to change.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":12,\"y\":0},\"targets\":[{\"expr\":\"sum by (controller) (rate(controller_runtime_reconcile_errors_total{job=\\\"operator\\\"}[$__rate_interval]))\",\"refId\":\"A\",\"legendFormat\":\"{{controller}} all\"},{\"expr\":\"sum by (controller) (rate(controller_runtime_terminal_reconcile_errors_total{job=\\\"operator\\\"}[$__rate_interval]))\",\"refId\":\"B\",\"legendFormat\":\"{{controller}} refused\"}],\"id\":2},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"ops\",\"min\":0},\"overrides\":[]},\"title\":\"Triggers\",\"description\":\"What asks for passes. Several triggers may share one pass.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":0,\"y\":8},\"targets\":[{\"expr\":\"sum by (controller, trigger) (rate(opkit_reconcile_triggers_total{job=\\\"operator\\\"}[$__rate_interval]))\",\"refId\":\"A\",\"legendFormat\":\"{{controller}} {{trigger}}\"}],\"id\":3},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"short\",\"min\":0},\"overrides\":[]},\"title\":\"Not ready\",\"description\":\"Resources that are not ready, by reason. \\\"opkit why\\\" explains each.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":12,\"y\":8},\"targets\":[{\"expr\":\"sum by (controller, reason) (opkit_resources_not_ready{job=\\\"operator\\\"})\",\"refId\":\"A\",\"legendFormat\":\"{{controller}} {{reason}}\"}],\"id\":4},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"s\",\"min\":0},\"overrides\":[]},\"title\":\"Reconcile latency\",\"description\":\"The length of a pass.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":0,\"y\":16},\"targets\":[{\"expr\":\"histogram_quantile(0.5, sum by (controller, le) (rate(controller_runtime_reconcile_time_seconds_bucket{job=\\\"operator\\\"}[$__rate_interval])))\",\"refId\":\"A\",\"legendFormat\":\"{{controller}} p50\"},{\"expr\":\"histogram_quantile(0.99, sum by (controller, le) (rate(controller_runtime_reconcile_time_seconds_bucket{job=\\\"operator\\\"}[$__rate_interval])))\",\"refId\":\"B\",\"legendFormat\":\"{{controller}} p99\"}],\"id\":5},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"short\",\"min\":0},\"overrides\":[]},\"title\":\"Queue depth\",\"description\":\"Resources that wait for a pass.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":12,\"y\":16},\"targets\":[{\"expr\":\"sum by (controller, pod) (workqueue_depth{job=\\\"operator\\\"})\",\"refId\":\"A\",\"legendFormat\":\"{{controller}} {{pod}}\"}],\"id\":6},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"reqps\",\"min\":0},\"overrides\":[]},\"title\":\"API requests\",\"description\":\"Requests to the API server, by method and status.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":0,\"y\":24},\"targets\":[{\"expr\":\"sum by (method, code) (rate(rest_client_requests_total{job=\\\"operator\\\"}[$__rate_interval]))\",\"refId\":\"A\",\"legendFormat\":\"{{method}} {{code}}\"}],\"id\":7},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"bool_yes_no\",\"min\":0},\"overrides\":[]},\"title\":\"Leader\",\"description\":\"The Pod that holds the lease.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":12,\"y\":24},\"targets\":[{\"expr\":\"max by (pod) (leader_election_master_status{job=\\\"operator\\\"})\",\"refId\":\"A\",\"legendFormat\":\"{{pod}}\"}],\"id\":8},{\"type\":\"timeseries\",\"transparent\":false,\"repeatDirection\":\"h\",\"options\":{\"legend\":{\"displayMode\":\"list\",\"placement\":\"bottom\",\"showLegend\":false,\"calcs\":[]},\"tooltip\":{\"mode\":\"single\",\"sort\":\"asc\"}},\"fieldConfig\":{\"defaults\":{\"custom\":{},\"unit\":\"bytes\",\"min\":0},\"overrides\":[]},\"title\":\"Memory\",\"description\":\"Each Pod's resident memory, and the part of it that JavaScript objects take.\",\"datasource\":{\"type\":\"prometheus\",\"uid\":\"prometheus\"},\"gridPos\":{\"h\":8,\"w\":12,\"x\":0,\"y\":32},\"targets\":[{\"expr\":\"process_resident_memory_bytes{job=\\\"operator\\\"}\",\"refId\":\"A\",\"legendFormat\":\"{{pod}} resident\"},{\"expr\":\"nodejs_heap_size_used_bytes{job=\\\"operator\\\"}\",\"refId\":\"B\",\"legendFormat\":\"{{pod}} heap\"}],\"id\":9}],\"uid\":\"operator\"}"
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: grafana
    opkit.dev/workload: opkit-grafana
  name: opkit-grafana
  namespace: opkit-system
spec:
  ports:
    - name: http
      port: 3000
      targetPort: grafana
  selector:
    opkit.dev/workload: opkit-prometheus
  type: ClusterIP
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus
  namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus
  namespace: opkit-system
rules:
  - apiGroups:
      - ""
    resources:
      - endpoints
      - pods
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus
  namespace: opkit-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: opkit-prometheus
subjects:
  - kind: ServiceAccount
    name: opkit-prometheus
    namespace: opkit-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus-config
  namespace: opkit-system
data:
  prometheus.yml: |
    global:
      scrape_interval: "15s"
      evaluation_interval: "15s"
    scrape_configs:
      - job_name: "prometheus"
        static_configs:
          - targets:
              - "localhost:9090"
      - job_name: "kubernetes-pods"
        kubernetes_sd_configs:
          - role: "pod"
            namespaces:
              names:
                - "opkit-system"
        relabel_configs:
          - source_labels:
              - "__meta_kubernetes_pod_annotation_prometheus_io_scrape"
            regex: "true"
            action: "keep"
          - source_labels:
              - "__meta_kubernetes_pod_phase"
            regex: "Pending|Succeeded|Failed"
            action: "drop"
          - source_labels:
              - "__meta_kubernetes_pod_container_init"
            regex: "true"
            action: "drop"
          - source_labels:
              - "__meta_kubernetes_pod_annotation_prometheus_io_scheme"
            regex: "(https?)"
            target_label: "__scheme__"
          - source_labels:
              - "__meta_kubernetes_pod_annotation_prometheus_io_path"
            regex: "(.+)"
            target_label: "__metrics_path__"
          - source_labels:
              - "__address__"
              - "__meta_kubernetes_pod_annotation_prometheus_io_port"
            regex: "(\\[.+\\]|[^:]+)(?::\\d+)?;(\\d+)"
            replacement: "$1:$2"
            target_label: "__address__"
          - source_labels:
              - "__meta_kubernetes_namespace"
            regex: "(.+)"
            target_label: "namespace"
          - source_labels:
              - "__meta_kubernetes_pod_name"
            regex: "(.+)"
            target_label: "pod"
      - job_name: "kubernetes-services"
        kubernetes_sd_configs:
          - role: "endpoints"
            namespaces:
              names:
                - "opkit-system"
        relabel_configs:
          - source_labels:
              - "__meta_kubernetes_service_annotation_prometheus_io_scrape"
            regex: "true"
            action: "keep"
          - source_labels:
              - "__meta_kubernetes_pod_phase"
            regex: "Pending|Succeeded|Failed"
            action: "drop"
          - source_labels:
              - "__meta_kubernetes_pod_container_init"
            regex: "true"
            action: "drop"
          - source_labels:
              - "__meta_kubernetes_service_annotation_prometheus_io_scheme"
            regex: "(https?)"
            target_label: "__scheme__"
          - source_labels:
              - "__meta_kubernetes_service_annotation_prometheus_io_path"
            regex: "(.+)"
            target_label: "__metrics_path__"
          - source_labels:
              - "__address__"
              - "__meta_kubernetes_service_annotation_prometheus_io_port"
            regex: "(\\[.+\\]|[^:]+)(?::\\d+)?;(\\d+)"
            replacement: "$1:$2"
            target_label: "__address__"
          - source_labels:
              - "__meta_kubernetes_namespace"
            regex: "(.+)"
            target_label: "namespace"
          - source_labels:
              - "__meta_kubernetes_pod_name"
            regex: "(.+)"
            target_label: "pod"
          - source_labels:
              - "__meta_kubernetes_service_name"
            regex: "(.+)"
            target_label: "service"
      - job_name: "operator"
        scheme: "https"
        authorization:
          credentials_file: "/var/run/secrets/kubernetes.io/serviceaccount/token"
        tls_config:
          insecure_skip_verify: true
        kubernetes_sd_configs:
          - role: "pod"
            namespaces:
              names:
                - "opkit-system"
            selectors:
              - role: "pod"
                label: "app.kubernetes.io/name=opkit,control-plane=controller-manager"
        relabel_configs:
          - source_labels:
              - "__meta_kubernetes_pod_container_port_name"
            regex: "metrics"
            action: "keep"
          - source_labels:
              - "__meta_kubernetes_pod_phase"
            regex: "Running"
            action: "keep"
          - source_labels:
              - "__meta_kubernetes_namespace"
            target_label: "namespace"
          - source_labels:
              - "__meta_kubernetes_pod_name"
            target_label: "pod"
    rule_files:
      - "/etc/prometheus/rules.yml"
  rules.yml: |
    groups:
      - name: "operator"
        rules:
          - alert: "OperatorDown"
            expr: "absent(up{job=\"operator\"}) or max by (job) (up{job=\"operator\"}) == 0"
            for: "5m"
            labels:
              severity: "critical"
            annotations:
              summary: "No Pod of the operator can be scraped."
          - alert: "OperatorHasNoLeader"
            expr: "max by (job) (leader_election_master_status{job=\"operator\"}) == 0"
            for: "5m"
            labels:
              severity: "critical"
            annotations:
              summary: "No Pod holds the lease, so nothing is reconciled."
          - alert: "OperatorReconcileErrors"
            expr: "(sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{job=\"operator\"}[5m])) - sum by (job, controller) (rate(controller_runtime_terminal_reconcile_errors_total{job=\"operator\"}[5m]))) / sum by (job, controller) (rate(controller_runtime_reconcile_total{job=\"operator\"}[5m])) > 0.1"
            for: "15m"
            labels:
              severity: "warning"
            annotations:
              summary: "Over 10% of the passes of {{ $labels.controller }} fail."
          - alert: "OperatorReconcileSlow"
            expr: "histogram_quantile(0.99, sum by (job, controller, le) (rate(controller_runtime_reconcile_time_seconds_bucket{job=\"operator\"}[5m]))) > 10"
            for: "15m"
            labels:
              severity: "warning"
            annotations:
              summary: "The slowest passes of {{ $labels.controller }} take over 10 seconds."
          - alert: "OperatorQueueBacklog"
            expr: "sum by (job, controller) (workqueue_depth{job=\"operator\"} and on (instance) leader_election_master_status{job=\"operator\"} == 1) > 100"
            for: "15m"
            labels:
              severity: "warning"
            annotations:
              summary: "Over 100 resources wait for {{ $labels.controller }}."
          - alert: "OperatorApiErrors"
            expr: "sum by (job) (rate(rest_client_requests_total{job=\"operator\",code=~\"401|403|429|5..|<error>\"}[5m])) / sum by (job) (rate(rest_client_requests_total{job=\"operator\"}[5m])) > 0.1"
            for: "15m"
            labels:
              severity: "warning"
            annotations:
              summary: "Over 10% of the operator's requests to the API server fail."
          - alert: "ResourceNotReady"
            expr: "max by (job, controller, exported_namespace, name) (opkit_resource_not_ready{job=\"operator\"}) == 1"
            for: "5m"
            labels:
              severity: "warning"
            annotations:
              summary: "{{ $labels.controller }} {{ $labels.exported_namespace }}/{{ $labels.name }} is not ready; \"opkit why\" gives the cause."
          - alert: "BackupLate"
            expr: "time() - max by (job, controller, exported_namespace, name) (opkit_backup_due_timestamp_seconds{job=\"operator\"}) > 3600"
            for: "5m"
            labels:
              severity: "warning"
            annotations:
              summary: "The backup of {{ $labels.controller }} {{ $labels.exported_namespace }}/{{ $labels.name }} is over an hour late."
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus
  namespace: opkit-system
spec:
  ports:
    - name: http
      port: 9090
      targetPort: http
  selector:
    opkit.dev/workload: opkit-prometheus
  type: ClusterIP
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus
  namespace: opkit-system
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      opkit.dev/workload: opkit-prometheus
  serviceName: opkit-prometheus
  template:
    metadata:
      annotations:
        opkit.dev/config: e3a8fb7dbdf18ce7
      labels:
        app.kubernetes.io/instance: opkit
        app.kubernetes.io/name: prometheus
        opkit.dev/workload: opkit-prometheus
    spec:
      containers:
        - args:
            - --config.file=/etc/prometheus/prometheus.yml
            - --storage.tsdb.path=/prometheus
            - --storage.tsdb.retention.time=15d
            - --web.listen-address=127.0.0.1:9090
          image: prom/prometheus:v3.14.0
          livenessProbe:
            exec:
              command:
                - wget
                - -q
                - -Y
                - "off"
                - -O
                - /dev/null
                - http://127.0.0.1:9090/-/healthy
            failureThreshold: 6
            periodSeconds: 20
            timeoutSeconds: 5
          name: prometheus
          ports:
            - containerPort: 9090
              name: http
          readinessProbe:
            exec:
              command:
                - wget
                - -q
                - -Y
                - "off"
                - -O
                - /dev/null
                - http://127.0.0.1:9090/-/ready
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /prometheus
              name: data
            - mountPath: /etc/prometheus
              name: config
              readOnly: true
        - env:
            - name: GF_SECURITY_ADMIN_PASSWORD
              value: $__file{/run/grafana-admin/password}
            - name: GF_PLUGINS_PREINSTALL_AUTO_UPDATE
              value: "false"
          image: grafana/grafana:13.1.7
          livenessProbe:
            httpGet:
              path: /api/health
              port: grafana
            periodSeconds: 20
            timeoutSeconds: 5
          name: grafana
          ports:
            - containerPort: 3000
              name: grafana
          readinessProbe:
            httpGet:
              path: /api/health
              port: grafana
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          startupProbe:
            failureThreshold: 120
            httpGet:
              path: /api/health
              port: grafana
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /var/lib/grafana
              name: grafana-data
            - mountPath: /tmp
              name: tmp
            - mountPath: /run/grafana-admin
              name: admin
            - mountPath: /etc/grafana/provisioning/datasources
              name: datasources
            - mountPath: /etc/grafana/provisioning/dashboards
              name: providers
            - mountPath: /etc/grafana/dashboards
              name: dashboards
            - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              name: no-token
              readOnly: true
      enableServiceLinks: false
      initContainers:
        - command:
            - sh
            - -ec
            - |
              if [ -s "$1" ]; then
                cp "$1" "$2"
              elif [ ! -s "$2" ]; then
                od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$2"
              fi
              test -s "$2"
            - make-password
            - /run/grafana-secret/password
            - /run/grafana-admin/password
          image: grafana/grafana:13.1.7
          name: make-password
          resources:
            limits:
              cpu: 200m
              memory: 128Mi
            requests:
              cpu: 10m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /run/grafana-secret
              name: chosen
            - mountPath: /run/grafana-admin
              name: admin
            - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              name: no-token
              readOnly: true
      securityContext:
        fsGroup: 65534
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: opkit-prometheus
      terminationGracePeriodSeconds: 300
      volumes:
        - emptyDir: {}
          name: data
        - configMap:
            name: opkit-prometheus-config
          name: config
        - emptyDir: {}
          name: grafana-data
        - emptyDir: {}
          name: tmp
        - emptyDir:
            medium: Memory
          name: admin
        - name: chosen
          secret:
            optional: true
            secretName: opkit-grafana-password
        - configMap:
            name: opkit-grafana-datasources
          name: datasources
        - configMap:
            name: opkit-grafana-providers
          name: providers
        - configMap:
            name: opkit-grafana-dashboards
          name: dashboards
        - emptyDir: {}
          name: no-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: opkit
    app.kubernetes.io/name: prometheus
    opkit.dev/workload: opkit-prometheus
  name: opkit-prometheus-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opkit-metrics-reader
subjects:
  - kind: ServiceAccount
    name: opkit-prometheus
    namespace: opkit-system
