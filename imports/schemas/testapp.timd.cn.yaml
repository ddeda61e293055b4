# Written for cdk8s import, and not for a cluster. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: testapp.timd.cn
  names:
    kind: Redis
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
                port:
                  type: integer
                  description: The port of the server and of its Service.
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
                  description: The password that clients must give. Unset, one is generated.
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
                maxmemory:
                  description: "The most that the data may take: a quantity such as 512Mi, or a share of the memory limit such as 75%."
                  anyOf:
                    - type: integer
                    - type: string
                maxmemoryPolicy:
                  type: string
                  description: What Redis does at maxmemory. Unset means noeviction, which refuses writes.
                  enum:
                    - noeviction
                    - allkeys-lru
                    - allkeys-lfu
                    - allkeys-random
                    - volatile-lru
                    - volatile-lfu
                    - volatile-random
                    - volatile-ttl
                modules:
                  type: boolean
                  description: Loads the modules that the image ships, such as JSON, search and time series. Unset means false.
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
              description: What is wanted.
          description: Runs one Redis server that requires a password.
