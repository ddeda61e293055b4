# Written for cdk8s import, and not for a cluster. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: monitoring.cillian.website
  names:
    kind: MonitorStack
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                prometheus:
                  type: object
                  properties:
                    enabled:
                      type: boolean
                      description: With false, its objects are removed, but for its volume.
                    image:
                      type: string
                      description: The image. Its own tag or digest wins over tag. Unset means the official one.
                    tag:
                      type: string
                      description: A tag or a digest. Unset means the version that this operator's release pins.
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          description: What is reserved, by resource name.
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                        limits:
                          type: object
                          description: The most that may be used, by resource name.
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                      description: Unset means small requests and no limits.
                    nodeSelector:
                      type: object
                      description: Labels that its node must have.
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      description: The taints that its node may have.
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The key of the taint. Empty matches every key.
                          operator:
                            type: string
                            description: Exists matches any value. Unset means Equal.
                            enum:
                              - Exists
                              - Equal
                          value:
                            type: string
                            description: The value of the taint.
                          effect:
                            type: string
                            description: The effect of the taint. Unset matches every effect.
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                          tolerationSeconds:
                            type: integer
                            description: How long a NoExecute taint is borne.
                    affinity:
                      type: object
                      properties:
                        nodeAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                  weight:
                                    type: integer
                                required:
                                  - preference
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                              required:
                                - nodeSelectorTerms
                        podAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                        podAntiAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                      description: Where it runs, as in a Pod.
                    priorityClassName:
                      type: string
                      description: The PriorityClass of its Pods.
                    podAnnotations:
                      type: object
                      description: Annotations for its Pods.
                      additionalProperties:
                        type: string
                    imagePullSecrets:
                      type: array
                      description: The credentials for pulling its images.
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The name of a Secret in the same namespace.
                        required:
                          - name
                    platformIds:
                      type: boolean
                      description: Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.
                    storage:
                      type: object
                      properties:
                        size:
                          description: The size of the volume. It can grow but not shrink. Unset means 10Gi for Prometheus, else 1Gi.
                          anyOf:
                            - type: integer
                            - type: string
                        storageClass:
                          type: string
                          description: It cannot change once the volume exists. Unset means the cluster's default.
                        retain:
                          type: boolean
                          description: With false, the volume and its data are deleted with the workload. Unset means true.
                        ephemeral:
                          type: boolean
                          description: With true there is no volume, and the data is lost whenever the Pod is replaced.
                      description: Where the data is kept. Unset means a volume of the default size and class.
                    service:
                      type: object
                      properties:
                        type:
                          type: string
                          description: Unset means ClusterIP.
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        port:
                          type: integer
                          description: Unset means 9090 for Prometheus, 3000 for Grafana.
                        nodePort:
                          type: integer
                          description: Ignored for ClusterIP.
                        labels:
                          type: object
                          description: More labels, for the Service alone.
                          additionalProperties:
                            type: string
                      description: Its Service.
                    autoscaling:
                      type: object
                      properties:
                        mode:
                          type: string
                          description: Status has the recommendation in both. Apply also acts on it, within the bounds.
                          enum:
                            - Recommend
                            - Apply
                        memory:
                          type: object
                          properties:
                            min:
                              description: The least memory that the server is given.
                              anyOf:
                                - type: integer
                                - type: string
                            max:
                              description: The most memory that the server is given.
                              anyOf:
                                - type: integer
                                - type: string
                            cooldown:
                              type: string
                              description: The least time between two restarts.
                            shrinkAfter:
                              type: string
                              description: How long use must stay low before memory shrinks.
                          required:
                            - min
                            - max
                          description: The bounds of the memory request and limit. Unset, memory is never changed.
                        storage:
                          type: object
                          properties:
                            max:
                              description: The largest size that the volume is given.
                              anyOf:
                                - type: integer
                                - type: string
                          required:
                            - max
                          description: The bound of the volume, which starts at storage.size. Unset, it is never changed.
                        interval:
                          type: string
                          description: How often the server is asked for its metrics.
                      description: Sizes memory and the volume from the server's own metrics.
                    backup:
                      type: object
                      properties:
                        schedule:
                          type: string
                          description: Five cron fields, in UTC, such as "30 2 * * *".
                        keep:
                          type: integer
                          description: How many of this volume's snapshots to keep.
                        repository:
                          type: string
                          description: A restic repository, such as s3:https://s3.example.com/bucket/path.
                        secretRef:
                          type: object
                          properties:
                            name:
                              type: string
                              description: The name of the Secret, in the same namespace.
                          required:
                            - name
                          description: It holds RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                        image:
                          type: string
                          description: An image with restic 0.18 or later and sh. Unset means restic's own.
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              description: What is reserved, by resource name.
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                            limits:
                              type: object
                              description: The most that may be used, by resource name.
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                          description: Unset means small requests and no limits.
                      required:
                        - schedule
                        - repository
                        - secretRef
                      description: Backs the data up on a schedule, and restores it into an empty volume. A new value in the annotation opkit.dev/backup-now backs up at once.
                    restoreFrom:
                      type: object
                      properties:
                        repository:
                          type: string
                          description: A restic repository. Unset means backup's.
                        secretRef:
                          type: object
                          properties:
                            name:
                              type: string
                              description: The name of the Secret, in the same namespace.
                          required:
                            - name
                          description: The repository's Secret. Unset means backup's.
                        image:
                          type: string
                          description: An image with restic 0.18 or later and sh. Unset means restic's own.
                        namespace:
                          type: string
                          description: The namespace that was backed up. Unset means its own.
                        name:
                          type: string
                          description: The resource that was backed up. Unset means its own name.
                        snapshot:
                          type: string
                          description: The ID of a snapshot, or none to start empty. Unset means the latest of that resource.
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              description: What is reserved, by resource name.
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                            limits:
                              type: object
                              description: The most that may be used, by resource name.
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                          description: Unset means the server's.
                      description: What fills the next empty volume, once for each value. A volume that holds data is left as it is.
                    retention:
                      type: string
                      description: How long samples are kept.
                    retentionSize:
                      description: The oldest samples go once the data is this large. Unset, and at most, 80% of the volume.
                      anyOf:
                        - type: integer
                        - type: string
                    config:
                      type: string
                      description: A whole prometheus.yml. Unset, it scrapes the annotated Pods and Services of its namespace.
                    rules:
                      type: array
                      description: Groups of alert and recording rules.
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The name of the group.
                          interval:
                            type: string
                            description: How often it is evaluated. Unset means the global interval.
                          query_offset:
                            type: string
                            description: How far into the past its rules are evaluated.
                          limit:
                            type: integer
                            description: A rule that gives more series or alerts fails. 0 is no limit.
                          labels:
                            type: object
                            description: Labels for what each of its rules gives. A rule's own win.
                            additionalProperties:
                              type: string
                          rules:
                            type: array
                            description: Its rules, evaluated in order.
                            items:
                              type: object
                              properties:
                                alert:
                                  type: string
                                  description: The name of the alert. A rule has either alert or record.
                                record:
                                  type: string
                                  description: The name of the series to record.
                                expr:
                                  type: string
                                  description: The PromQL expression.
                                for:
                                  type: string
                                  description: How long the expression must hold before the alert fires.
                                keep_firing_for:
                                  type: string
                                  description: How long the alert goes on after the expression stops holding.
                                labels:
                                  type: object
                                  description: Labels for the alert or the series.
                                  additionalProperties:
                                    type: string
                                annotations:
                                  type: object
                                  description: Annotations for the alert.
                                  additionalProperties:
                                    type: string
                              required:
                                - expr
                        required:
                          - name
                          - rules
                    externalLabels:
                      type: object
                      description: Put on every sample and alert that leaves this Prometheus.
                      additionalProperties:
                        type: string
                    remoteWrite:
                      type: array
                      description: Where to send samples.
                      items:
                        type: object
                        properties:
                          url:
                            type: string
                            description: Such as https://metrics.example.com/api/v1/write.
                          basicAuth:
                            type: object
                            properties:
                              username:
                                type: string
                                description: The user name.
                              passwordSecretRef:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    description: The name of the Secret, in the same namespace.
                                  key:
                                    type: string
                                    description: The key in its data.
                                required:
                                  - name
                                description: The password.
                            required:
                              - username
                              - passwordSecretRef
                            description: HTTP basic authentication.
                          bearerTokenSecretRef:
                            type: object
                            properties:
                              name:
                                type: string
                                description: The name of the Secret, in the same namespace.
                              key:
                                type: string
                                description: The key in its data.
                            required:
                              - name
                            description: A bearer token.
                          caSecretRef:
                            type: object
                            properties:
                              name:
                                type: string
                                description: The name of the Secret, in the same namespace.
                              key:
                                type: string
                                description: The key in its data.
                            required:
                              - name
                            description: The authority that signed the receiver's certificate, in PEM.
                          headers:
                            type: object
                            description: More HTTP headers, such as X-Scope-OrgID.
                            additionalProperties:
                              type: string
                        required:
                          - url
                    alertmanagers:
                      type: array
                      description: Where to send alerts. Each gets all of them.
                      items:
                        type: object
                        properties:
                          url:
                            type: string
                            description: Such as http://alertmanager.monitoring:9093.
                          basicAuth:
                            type: object
                            properties:
                              username:
                                type: string
                                description: The user name.
                              passwordSecretRef:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    description: The name of the Secret, in the same namespace.
                                  key:
                                    type: string
                                    description: The key in its data.
                                required:
                                  - name
                                description: The password.
                            required:
                              - username
                              - passwordSecretRef
                            description: HTTP basic authentication.
                          bearerTokenSecretRef:
                            type: object
                            properties:
                              name:
                                type: string
                                description: The name of the Secret, in the same namespace.
                              key:
                                type: string
                                description: The key in its data.
                            required:
                              - name
                            description: A bearer token.
                          caSecretRef:
                            type: object
                            properties:
                              name:
                                type: string
                                description: The name of the Secret, in the same namespace.
                              key:
                                type: string
                                description: The key in its data.
                            required:
                              - name
                            description: The authority that signed the receiver's certificate, in PEM.
                        required:
                          - url
                    remoteWriteReceiver:
                      type: boolean
                      description: Accepts samples at /api/v1/write from anyone who can reach it. Unset means false.
                  description: The Prometheus server.
                grafana:
                  type: object
                  properties:
                    enabled:
                      type: boolean
                      description: With false, its objects are removed, but for its volume.
                    image:
                      type: string
                      description: The image. Its own tag or digest wins over tag. Unset means the official one.
                    tag:
                      type: string
                      description: A tag or a digest. Unset means the version that this operator's release pins.
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          description: What is reserved, by resource name.
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                        limits:
                          type: object
                          description: The most that may be used, by resource name.
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                      description: Unset means small requests and no limits.
                    nodeSelector:
                      type: object
                      description: Labels that its node must have.
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      description: The taints that its node may have.
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The key of the taint. Empty matches every key.
                          operator:
                            type: string
                            description: Exists matches any value. Unset means Equal.
                            enum:
                              - Exists
                              - Equal
                          value:
                            type: string
                            description: The value of the taint.
                          effect:
                            type: string
                            description: The effect of the taint. Unset matches every effect.
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                          tolerationSeconds:
                            type: integer
                            description: How long a NoExecute taint is borne.
                    affinity:
                      type: object
                      properties:
                        nodeAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                  weight:
                                    type: integer
                                required:
                                  - preference
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                              required:
                                - nodeSelectorTerms
                        podAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                        podAntiAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                      description: Where it runs, as in a Pod.
                    priorityClassName:
                      type: string
                      description: The PriorityClass of its Pods.
                    podAnnotations:
                      type: object
                      description: Annotations for its Pods.
                      additionalProperties:
                        type: string
                    imagePullSecrets:
                      type: array
                      description: The credentials for pulling its images.
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The name of a Secret in the same namespace.
                        required:
                          - name
                    platformIds:
                      type: boolean
                      description: Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.
                    storage:
                      type: object
                      properties:
                        size:
                          description: The size of the volume. It can grow but not shrink. Unset means 10Gi for Prometheus, else 1Gi.
                          anyOf:
                            - type: integer
                            - type: string
                        storageClass:
                          type: string
                          description: It cannot change once the volume exists. Unset means the cluster's default.
                        retain:
                          type: boolean
                          description: With false, the volume and its data are deleted with the workload. Unset means true.
                        ephemeral:
                          type: boolean
                          description: With true there is no volume, and the data is lost whenever the Pod is replaced.
                      description: Where the data is kept. Unset means a volume of the default size and class.
                    service:
                      type: object
                      properties:
                        type:
                          type: string
                          description: Unset means ClusterIP.
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        port:
                          type: integer
                          description: Unset means 9090 for Prometheus, 3000 for Grafana.
                        nodePort:
                          type: integer
                          description: Ignored for ClusterIP.
                        labels:
                          type: object
                          description: More labels, for the Service alone.
                          additionalProperties:
                            type: string
                      description: Its Service.
                    adminPassword:
                      type: string
                      description: "The password of admin. Whoever can read this resource can see it: prefer adminPasswordSecretRef."
                    adminPasswordSecretRef:
                      type: object
                      properties:
                        name:
                          type: string
                          description: The name of the Secret, in the same namespace.
                        key:
                          type: string
                          description: The key in its data.
                      required:
                        - name
                      description: The password of admin. It wins over adminPassword. With neither, one is generated.
                    datasources:
                      type: array
                      description: Unset means the stack's own Prometheus.
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The name that Grafana shows. Its uid comes from this.
                          type:
                            type: string
                            description: The plugin's id, such as prometheus or loki.
                          url:
                            type: string
                            description: Its address, as the Grafana Pod reaches it.
                        required:
                          - name
                          - type
                          - url
                    dashboards:
                      type: array
                      description: The dashboards to provision.
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: Names its file, and is its title if it has none.
                          json:
                            type: string
                            description: The dashboard, as Grafana exports it. Give either json or url.
                          url:
                            type: string
                            description: An address that the Grafana Pod fetches the dashboard from.
                        required:
                          - name
                  description: The Grafana server.
                labels:
                  type: object
                  description: Put on every child and Pod, and never in a selector.
                  additionalProperties:
                    type: string
                namespace:
                  type: string
                  description: If set, it must be the resource's own namespace.
              description: What is wanted.
          description: Runs Prometheus and Grafana in its namespace.
