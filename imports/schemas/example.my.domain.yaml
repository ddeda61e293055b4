# Written for cdk8s import, and not for a cluster. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.my.domain
  names:
    kind: MyCustomResource1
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
                elastic_configuration:
                  type: object
                  properties:
                    cpu:
                      description: The CPU request and limit, such as 2 or 500m.
                      anyOf:
                        - type: integer
                        - type: string
                    memory:
                      description: The memory request and limit, such as 4Gi.
                      anyOf:
                        - type: integer
                        - type: string
                  required:
                    - cpu
                    - memory
                  description: The size of each Elasticsearch container.
                elasticsearchRef:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The name of the Elasticsearch, in the same namespace.
                    nodeSets:
                      type: array
                      description: The nodeSets to size. Unset means all of them.
                      items:
                        type: string
                  required:
                    - name
                  description: Sizes an existing cluster in place of creating one. It cannot be added or removed later.
                version:
                  type: string
                  description: The Elasticsearch version. Unset, a new cluster gets 8.19.19 and existing data keeps its own. It cannot go down.
                nodeSets:
                  type: array
                  description: The groups of nodes. Unset means one node, in a nodeSet named default.
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The name of the nodeSet. To rename one, ECK starts new nodes and moves the data.
                      count:
                        type: integer
                        description: The number of nodes.
                      roles:
                        type: array
                        description: The node.roles setting. Unset means all roles, and an empty list a coordinating node.
                        items:
                          type: string
                      storage:
                        description: The size of each node's volume. It can grow. Unset means 1Gi.
                        anyOf:
                          - type: integer
                          - type: string
                      storageClassName:
                        type: string
                        description: The StorageClass of the volumes. Unset means the Kubernetes cluster's default.
                      cpu:
                        description: Replaces elastic_configuration.cpu in this nodeSet.
                        anyOf:
                          - type: integer
                          - type: string
                      memory:
                        description: Replaces elastic_configuration.memory in this nodeSet.
                        anyOf:
                          - type: integer
                          - type: string
                      config:
                        description: "As in ECK: settings for elasticsearch.yml."
                      podTemplate:
                        description: "As in ECK: merged into the Pod, with cpu and memory laid over its container elasticsearch."
                      volumeClaimTemplates:
                        type: array
                        description: "As in ECK: the volumes, in place of storage and storageClassName."
                        items: {}
                      zoneAwareness:
                        description: "As in ECK: spreads the nodes over zones; ECK 2.13 has no such field."
                    required:
                      - name
                volumeClaimDeletePolicy:
                  type: string
                  description: "Unset means DeleteOnScaledownOnly: the volumes outlive the cluster."
                  enum:
                    - DeleteOnScaledownOnly
                    - DeleteOnScaledownAndClusterDeletion
                allowMmap:
                  type: boolean
                  description: Memory-maps the indices, which needs a raised vm.max_map_count on each host. Unset means false.
                auth:
                  description: "As in ECK: file realms and roles."
                http:
                  description: "As in ECK: the HTTP Service and its TLS."
                image:
                  type: string
                  description: "As in ECK: the image, which must hold version."
                monitoring:
                  description: "As in ECK: where logs and metrics are sent."
                podDisruptionBudget:
                  description: "As in ECK: replaces the default budget."
                remoteClusters:
                  type: array
                  description: "As in ECK: the clusters to connect to."
                  items: {}
                remoteClusterServer:
                  description: "As in ECK: serves other clusters; ECK 2.13 has no such field."
                revisionHistoryLimit:
                  type: integer
                  description: "As in ECK: the StatefulSet revisions to keep."
                secureSettings:
                  type: array
                  description: "As in ECK: the Secrets that fill the keystore."
                  items: {}
                serviceAccountName:
                  type: string
                  description: "As in ECK: checks access to other namespaces."
                transport:
                  description: "As in ECK: the transport Service and its TLS."
                updateStrategy:
                  description: "As in ECK: how many Pods change at once."
              required:
                - elastic_configuration
              description: What is wanted.
          required:
            - spec
          description: "Sets the CPU and memory of an ECK Elasticsearch cluster: one it creates, or an existing one."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.my.domain
  names:
    kind: Guestbook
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
                title:
                  type: string
                  description: The heading of the book.
                slug:
                  type: string
                  description: The last part of its address.
                contact:
                  type: string
                  description: Who to write to about it.
                visibility:
                  type: string
                  description: Who may read it.
                  enum:
                    - Public
                    - Private
                replicas:
                  type: integer
                  description: How many copies serve it.
                autoscaling:
                  type: object
                  properties:
                    min:
                      type: integer
                      description: The fewest replicas.
                    max:
                      type: integer
                      description: The most replicas.
                  required:
                    - max
                  description: Limits for an autoscaler.
                port:
                  description: The number or name of its port.
                  anyOf:
                    - type: integer
                    - type: string
                tags:
                  type: array
                  description: Words to find it by.
                  items:
                    type: string
                entries:
                  type: array
                  description: The signatures.
                  items:
                    type: object
                    properties:
                      author:
                        type: string
                        description: Who signed. Each author has one entry.
                      message:
                        type: string
                        description: What they wrote.
                      rating:
                        type: number
                        description: Stars out of five.
                      signedAt:
                        description: |-
                          When they signed.

                          Takes any value.
                    required:
                      - author
                      - message
                links:
                  type: object
                  description: Addresses to show, by their text.
                  additionalProperties:
                    type: string
                display:
                  type: object
                  properties:
                    pageSize:
                      type: integer
                      description: Entries on one page.
                    color:
                      type: string
                      description: The colour of the heading.
                  description: How it looks.
                retention:
                  description: |-
                    How long an entry is kept. Null keeps it for ever.

                    Takes any value.
                storage:
                  type: object
                  properties:
                    type:
                      type: string
                      description: Where entries are kept.
                      enum:
                        - Memory
                        - Volume
                        - Redis
                    size:
                      description: The size of the volume. For type Volume.
                      anyOf:
                        - type: integer
                        - type: string
                    host:
                      type: string
                      description: The Redis server. For type Redis.
                    password:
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
                      description: Its password. For type Redis.
                  required:
                    - type
                  description: Where entries are kept.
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
                  description: The CPU and memory of each replica.
                readers:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      description: Labels that must all be present, with these values.
                      additionalProperties:
                        type: string
                    matchExpressions:
                      type: array
                      description: Tests that must all pass.
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The label to test.
                          operator:
                            type: string
                            description: The test.
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            description: The values for In and NotIn.
                            items:
                              type: string
                        required:
                          - key
                          - operator
                  description: The Pods that may read a private book.
                tolerations:
                  type: array
                  description: Taints that its Pods tolerate.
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
                theme:
                  description: Settings for the theme, kept as they are given.
                banner:
                  description: A Kubernetes object, such as a ConfigMap, to show on top.
              required:
                - title
              description: What is wanted.
          required:
            - spec
          description: "A book that visitors sign. No controller acts on it: other services read and write it."
