apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: opkit
    pod-security.kubernetes.io/enforce: restricted
  name: opkit-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    opkit.dev/writer-rights: '{"v1":{"spec.elasticsearchRef.name":["patch elasticsearches.elasticsearch.k8s.elastic.co named in spec.elasticsearchRef.name"],"spec":["patch elasticsearches.elasticsearch.k8s.elastic.co named in spec.elasticsearchRef.name"],"spec.nodeSets[*].podTemplate":["create pods","get secrets named in spec.auth.fileRealm[*]","get secrets named in spec.auth.roles[*]","get secrets named in spec.http.tls.certificate","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.logs.elasticsearchRefs[*]","get secrets named in spec.monitoring.logs.elasticsearchRefs[*]","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.metrics.elasticsearchRefs[*]","get secrets named in spec.monitoring.metrics.elasticsearchRefs[*]","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.remoteClusters[*].elasticsearchRef","get secrets named in spec.secureSettings[*]","get secrets named in spec.transport.tls.certificate","get configmaps named in spec.transport.tls.certificateAuthorities"],"spec.nodeSets[*].volumeClaimTemplates":["create persistentvolumeclaims"],"spec.auth.fileRealm[*]":["get secrets named in spec.auth.fileRealm[*]"],"spec.nodeSets[*].config":["get secrets named in spec.auth.fileRealm[*]","get secrets named in spec.auth.roles[*]","get secrets named in spec.http.tls.certificate","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.logs.elasticsearchRefs[*]","get secrets named in spec.monitoring.logs.elasticsearchRefs[*]","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.metrics.elasticsearchRefs[*]","get secrets named in spec.monitoring.metrics.elasticsearchRefs[*]","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.remoteClusters[*].elasticsearchRef","get secrets named in spec.secureSettings[*]","get secrets named in spec.transport.tls.certificate","get configmaps named in spec.transport.tls.certificateAuthorities"],"spec.image":["get secrets named in spec.auth.fileRealm[*]","get secrets named in spec.auth.roles[*]","get secrets named in spec.http.tls.certificate","create pods","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.logs.elasticsearchRefs[*]","get secrets named in spec.monitoring.logs.elasticsearchRefs[*]","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.metrics.elasticsearchRefs[*]","get secrets named in spec.monitoring.metrics.elasticsearchRefs[*]","get elasticsearches.elasticsearch.k8s.elastic.co named in spec.remoteClusters[*].elasticsearchRef","get secrets named in spec.secureSettings[*]","get secrets named in spec.transport.tls.certificate","get configmaps named in spec.transport.tls.certificateAuthorities"],"spec.auth.roles[*]":["get secrets named in spec.auth.roles[*]"],"spec.http.service":["create services"],"spec.http.tls.certificate":["get secrets named in spec.http.tls.certificate"],"spec.monitoring.logs.elasticsearchRefs[*]":["get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.logs.elasticsearchRefs[*]","get secrets named in spec.monitoring.logs.elasticsearchRefs[*]"],"spec.monitoring.metrics.elasticsearchRefs[*]":["get elasticsearches.elasticsearch.k8s.elastic.co named in spec.monitoring.metrics.elasticsearchRefs[*]","get secrets named in spec.monitoring.metrics.elasticsearchRefs[*]"],"spec.podDisruptionBudget":["create poddisruptionbudgets.policy"],"spec.remoteClusters[*].elasticsearchRef":["get elasticsearches.elasticsearch.k8s.elastic.co named in spec.remoteClusters[*].elasticsearchRef"],"spec.remoteClusterServer.service":["create services"],"spec.secureSettings[*]":["get secrets named in spec.secureSettings[*]"],"spec.serviceAccountName":["create pods"],"spec.transport.service":["create services"],"spec.transport.tls.certificate":["get secrets named in spec.transport.tls.certificate"],"spec.transport.tls.certificateAuthorities":["get configmaps named in spec.transport.tls.certificateAuthorities"]}}'
  labels:
    app.kubernetes.io/name: opkit
  name: mycustomresource1s.example.my.domain
spec:
  group: example.my.domain
  names:
    kind: MyCustomResource1
    listKind: MyCustomResource1List
    plural: mycustomresource1s
    singular: mycustomresource1
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .spec.elastic_configuration.cpu
          name: CPU
          type: string
        - jsonPath: .spec.elastic_configuration.memory
          name: Memory
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].reason
          name: Reason
          type: string
        - jsonPath: .status.phase
          name: Phase
          type: string
        - jsonPath: .status.health
          name: Health
          type: string
        - jsonPath: .spec.elasticsearchRef.name
          name: Target
          priority: 1
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: "Sets the CPU and memory of an ECK Elasticsearch cluster: one it creates, or an existing one."
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What is wanted.
              properties:
                allowMmap:
                  description: Memory-maps the indices, which needs a raised vm.max_map_count on each host. Unset means false.
                  type: boolean
                auth:
                  description: "As in ECK: file realms and roles."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                elastic_configuration:
                  description: The size of each Elasticsearch container.
                  properties:
                    cpu:
                      anyOf:
                        - type: integer
                        - type: string
                      description: The CPU request and limit, such as 2 or 500m.
                      maxLength: 64
                      minimum: 1
                      pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    memory:
                      anyOf:
                        - type: integer
                        - type: string
                      description: The memory request and limit, such as 4Gi.
                      maxLength: 64
                      minimum: 1
                      pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                  required:
                    - cpu
                    - memory
                  type: object
                elasticsearchRef:
                  description: Sizes an existing cluster in place of creating one. It cannot be added or removed later.
                  properties:
                    name:
                      description: The name of the Elasticsearch, in the same namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    nodeSets:
                      description: The nodeSets to size. Unset means all of them.
                      items:
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                    - name
                  type: object
                http:
                  description: "As in ECK: the HTTP Service and its TLS."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                image:
                  description: "As in ECK: the image, which must hold version."
                  maxLength: 512
                  minLength: 1
                  type: string
                monitoring:
                  description: "As in ECK: where logs and metrics are sent."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nodeSets:
                  description: The groups of nodes. Unset means one node, in a nodeSet named default.
                  items:
                    properties:
                      config:
                        description: "As in ECK: settings for elasticsearch.yml."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      count:
                        default: 1
                        description: The number of nodes.
                        format: int64
                        maximum: 1000
                        minimum: 0
                        type: integer
                      cpu:
                        anyOf:
                          - type: integer
                          - type: string
                        description: Replaces elastic_configuration.cpu in this nodeSet.
                        maxLength: 64
                        minimum: 1
                        pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      memory:
                        anyOf:
                          - type: integer
                          - type: string
                        description: Replaces elastic_configuration.memory in this nodeSet.
                        maxLength: 64
                        minimum: 1
                        pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      name:
                        description: The name of the nodeSet. To rename one, ECK starts new nodes and moves the data.
                        maxLength: 23
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      podTemplate:
                        description: "As in ECK: merged into the Pod, with cpu and memory laid over its container elasticsearch."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      roles:
                        description: The node.roles setting. Unset means all roles, and an empty list a coordinating node.
                        items:
                          maxLength: 32
                          pattern: ^[a-z_]+$
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: set
                      storage:
                        anyOf:
                          - type: integer
                          - type: string
                        description: The size of each node's volume. It can grow. Unset means 1Gi.
                        maxLength: 64
                        minimum: 1
                        pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: The StorageClass of the volumes. Unset means the Kubernetes cluster's default.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      volumeClaimTemplates:
                        description: "As in ECK: the volumes, in place of storage and storageClassName."
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 256
                        type: array
                      zoneAwareness:
                        description: "As in ECK: spreads the nodes over zones; ECK 2.13 has no such field."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - name
                    type: object
                  maxItems: 64
                  minItems: 1
                  type: array
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-list-type: map
                podDisruptionBudget:
                  description: "As in ECK: replaces the default budget."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                remoteClusterServer:
                  description: "As in ECK: serves other clusters; ECK 2.13 has no such field."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                remoteClusters:
                  description: "As in ECK: the clusters to connect to."
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  maxItems: 256
                  type: array
                revisionHistoryLimit:
                  description: "As in ECK: the StatefulSet revisions to keep."
                  format: int64
                  minimum: 0
                  type: integer
                secureSettings:
                  description: "As in ECK: the Secrets that fill the keystore."
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  maxItems: 256
                  type: array
                serviceAccountName:
                  description: "As in ECK: checks access to other namespaces."
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
                transport:
                  description: "As in ECK: the transport Service and its TLS."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                updateStrategy:
                  description: "As in ECK: how many Pods change at once."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                version:
                  description: The Elasticsearch version. Unset, a new cluster gets 8.19.19 and existing data keeps its own. It cannot go down.
                  maxLength: 64
                  pattern: ^[0-9]+\.[0-9]+\.[0-9]+(-[-.0-9A-Za-z]+)?$
                  type: string
                volumeClaimDeletePolicy:
                  description: "Unset means DeleteOnScaledownOnly: the volumes outlive the cluster."
                  enum:
                    - DeleteOnScaledownOnly
                    - DeleteOnScaledownAndClusterDeletion
                  type: string
              required:
                - elastic_configuration
              type: object
              x-kubernetes-validations:
                - message: with elasticsearchRef only cpu and memory are set; remove version, nodeSets, volumeClaimDeletePolicy, allowMmap
                  rule: "!has(self.elasticsearchRef) || !(has(self.version) || has(self.nodeSets) || has(self.volumeClaimDeletePolicy) || has(self.allowMmap))"
                - message: elasticsearchRef cannot be added or removed; create another resource
                  rule: has(self.elasticsearchRef) == has(oldSelf.elasticsearchRef)
            status:
              default:
                observedGeneration: -1
              description: What was last observed.
              properties:
                childKinds:
                  description: The kinds of which it has children.
                  items:
                    maxLength: 320
                    type: string
                  maxItems: 256
                  type: array
                conditions:
                  description: The latest observations, one of each type.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: The cause, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that was judged.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause, as one CamelCase word for programs.
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: What the condition is about, such as Ready.
                        maxLength: 316
                        minLength: 1
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                growable:
                  description: The nodeSets of its own cluster whose volumes can grow.
                  items:
                    type: string
                  type: array
                health:
                  description: The health of the cluster. Unset until ECK has seen the latest change.
                  type: string
                observedGeneration:
                  description: The metadata.generation that this status describes, or -1 before the first pass.
                  format: int64
                  minimum: -1
                  type: integer
                opkit:
                  description: "The runtime's own records: why it is not ready, and which Jobs have ended."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                phase:
                  description: ECK's phase. Unset until ECK has seen the latest change.
                  type: string
                sized:
                  description: "With elasticsearchRef: the nodeSets that this resource holds, which no other may size."
                  properties:
                    name:
                      description: The name of the Elasticsearch.
                      type: string
                    nodeSets:
                      description: The names of the nodeSets.
                      items:
                        type: string
                      type: array
                  required:
                    - name
                    - nodeSets
                  type: object
                version:
                  description: The version that its own cluster was last told to run.
                  type: string
                warnings:
                  description: What is allowed, but likely to give trouble.
                  items:
                    type: string
                  type: array
              type: object
          required:
            - spec
          type: object
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    opkit.dev/writer-rights: '{"v1":{"spec.prometheus.image":["create pods","get secrets named in spec.prometheus.imagePullSecrets[*].name","get secrets named in spec.prometheus.backup.secretRef.name","get secrets named in spec.prometheus.restoreFrom.secretRef.name","get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef","get secrets named in spec.prometheus.remoteWrite[*].caSecretRef","get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef","get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.prometheus.tag":["create pods","get secrets named in spec.prometheus.imagePullSecrets[*].name","get secrets named in spec.prometheus.backup.secretRef.name","get secrets named in spec.prometheus.restoreFrom.secretRef.name","get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef","get secrets named in spec.prometheus.remoteWrite[*].caSecretRef","get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef","get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.prometheus.nodeSelector":["create pods"],"spec.prometheus.tolerations[*]":["create pods"],"spec.prometheus.affinity":["create pods"],"spec.prometheus.priorityClassName":["create pods"],"spec.prometheus.podAnnotations":["create pods","get secrets named in spec.prometheus.imagePullSecrets[*].name","get secrets named in spec.prometheus.backup.secretRef.name","get secrets named in spec.prometheus.restoreFrom.secretRef.name","get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef","get secrets named in spec.prometheus.remoteWrite[*].caSecretRef","get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef","get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.prometheus.imagePullSecrets[*].name":["get secrets named in spec.prometheus.imagePullSecrets[*].name"],"spec.prometheus.restoreFrom":["get secrets named in spec.prometheus.imagePullSecrets[*].name","get secrets named in spec.prometheus.backup.secretRef.name","get secrets named in spec.prometheus.restoreFrom.secretRef.name","get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef","get secrets named in spec.prometheus.remoteWrite[*].caSecretRef","get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef","get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.prometheus.config":["get secrets named in spec.prometheus.imagePullSecrets[*].name","get secrets named in spec.prometheus.backup.secretRef.name","get secrets named in spec.prometheus.restoreFrom.secretRef.name","create pods","get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef","get secrets named in spec.prometheus.remoteWrite[*].caSecretRef","get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef","get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.prometheus.backup.secretRef.name":["get secrets named in spec.prometheus.backup.secretRef.name"],"spec.prometheus.backup.repository":["get secrets named in spec.prometheus.backup.secretRef.name","get secrets named in spec.prometheus.restoreFrom.secretRef.name"],"spec.prometheus.backup.image":["get secrets named in spec.prometheus.backup.secretRef.name","create pods","get secrets named in spec.prometheus.restoreFrom.secretRef.name"],"spec.prometheus.restoreFrom.secretRef.name":["get secrets named in spec.prometheus.restoreFrom.secretRef.name"],"spec.prometheus.restoreFrom.image":["create pods"],"spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef":["get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef"],"spec.prometheus.remoteWrite[*].url":["get secrets named in spec.prometheus.remoteWrite[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef","get secrets named in spec.prometheus.remoteWrite[*].caSecretRef"],"spec.prometheus.remoteWrite[*].bearerTokenSecretRef":["get secrets named in spec.prometheus.remoteWrite[*].bearerTokenSecretRef"],"spec.prometheus.remoteWrite[*].caSecretRef":["get secrets named in spec.prometheus.remoteWrite[*].caSecretRef"],"spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef":["get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef"],"spec.prometheus.alertmanagers[*].url":["get secrets named in spec.prometheus.alertmanagers[*].basicAuth.passwordSecretRef","get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef","get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.prometheus.alertmanagers[*].bearerTokenSecretRef":["get secrets named in spec.prometheus.alertmanagers[*].bearerTokenSecretRef"],"spec.prometheus.alertmanagers[*].caSecretRef":["get secrets named in spec.prometheus.alertmanagers[*].caSecretRef"],"spec.grafana.image":["create pods","get secrets named in spec.grafana.imagePullSecrets[*].name","get secrets named in spec.grafana.adminPasswordSecretRef"],"spec.grafana.tag":["create pods","get secrets named in spec.grafana.imagePullSecrets[*].name","get secrets named in spec.grafana.adminPasswordSecretRef"],"spec.grafana.nodeSelector":["create pods"],"spec.grafana.tolerations[*]":["create pods"],"spec.grafana.affinity":["create pods"],"spec.grafana.priorityClassName":["create pods"],"spec.grafana.podAnnotations":["create pods","get secrets named in spec.grafana.imagePullSecrets[*].name","get secrets named in spec.grafana.adminPasswordSecretRef"],"spec.grafana.imagePullSecrets[*].name":["get secrets named in spec.grafana.imagePullSecrets[*].name"],"spec.grafana.adminPasswordSecretRef":["get secrets named in spec.grafana.adminPasswordSecretRef"]}}'
  labels:
    app.kubernetes.io/name: opkit
  name: monitorstacks.monitoring.cillian.website
spec:
  group: monitoring.cillian.website
  names:
    kind: MonitorStack
    listKind: MonitorStackList
    plural: monitorstacks
    singular: monitorstack
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .status.phase
          name: Phase
          type: string
        - jsonPath: .status.prometheusStatus.ready
          name: Prometheus
          type: boolean
        - jsonPath: .status.grafanaStatus.ready
          name: Grafana
          type: boolean
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: Runs Prometheus and Grafana in its namespace.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              default: {}
              description: What is wanted.
              properties:
                grafana:
                  default: {}
                  description: The Grafana server.
                  properties:
                    adminPassword:
                      description: "The password of admin. Whoever can read this resource can see it: prefer adminPasswordSecretRef."
                      maxLength: 1024
                      type: string
                    adminPasswordSecretRef:
                      description: The password of admin. It wins over adminPassword. With neither, one is generated.
                      properties:
                        key:
                          default: password
                          description: The key in its data.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: The name of the Secret, in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                        - name
                      type: object
                      x-kubernetes-map-type: atomic
                    affinity:
                      description: Where it runs, as in a Pod.
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                  - preference
                                  - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  type: array
                              required:
                                - nodeSelectorTerms
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                                type: object
                              type: array
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                                type: object
                              type: array
                          type: object
                      type: object
                    dashboards:
                      description: The dashboards to provision.
                      items:
                        properties:
                          json:
                            description: The dashboard, as Grafana exports it. Give either json or url.
                            type: string
                          name:
                            description: Names its file, and is its title if it has none.
                            maxLength: 190
                            minLength: 1
                            type: string
                          url:
                            description: An address that the Grafana Pod fetches the dashboard from.
                            maxLength: 4096
                            type: string
                        required:
                          - name
                        type: object
                      maxItems: 256
                      type: array
                    datasources:
                      description: Unset means the stack's own Prometheus.
                      items:
                        properties:
                          name:
                            description: The name that Grafana shows. Its uid comes from this.
                            maxLength: 190
                            minLength: 1
                            type: string
                          type:
                            description: The plugin's id, such as prometheus or loki.
                            maxLength: 190
                            minLength: 1
                            type: string
                          url:
                            description: Its address, as the Grafana Pod reaches it.
                            maxLength: 4096
                            type: string
                        required:
                          - name
                          - type
                          - url
                        type: object
                      maxItems: 64
                      type: array
                    enabled:
                      default: true
                      description: With false, its objects are removed, but for its volume.
                      type: boolean
                    image:
                      description: The image. Its own tag or digest wins over tag. Unset means the official one.
                      maxLength: 512
                      pattern: ^[-._:/@a-zA-Z0-9]*$
                      type: string
                    imagePullSecrets:
                      description: The credentials for pulling its images.
                      items:
                        properties:
                          name:
                            description: The name of a Secret in the same namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                          - name
                        type: object
                      maxItems: 64
                      type: array
                    nodeSelector:
                      additionalProperties:
                        maxLength: 63
                        type: string
                      description: Labels that its node must have.
                      maxProperties: 64
                      type: object
                    platformIds:
                      description: Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.
                      type: boolean
                    podAnnotations:
                      additionalProperties:
                        maxLength: 16384
                        type: string
                      description: Annotations for its Pods.
                      maxProperties: 64
                      type: object
                    priorityClassName:
                      description: The PriorityClass of its Pods.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    resources:
                      description: Unset means small requests and no limits.
                      properties:
                        limits:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: The most that may be used, by resource name.
                          maxProperties: 32
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: What is reserved, by resource name.
                          maxProperties: 32
                          type: object
                      type: object
                    service:
                      description: Its Service.
                      properties:
                        labels:
                          additionalProperties:
                            maxLength: 63
                            type: string
                          description: More labels, for the Service alone.
                          maxProperties: 64
                          type: object
                        nodePort:
                          description: Ignored for ClusterIP.
                          format: int64
                          maximum: 32767
                          minimum: 30000
                          type: integer
                        port:
                          description: Unset means 9090 for Prometheus, 3000 for Grafana.
                          format: int64
                          maximum: 65535
                          minimum: 1
                          type: integer
                        type:
                          description: Unset means ClusterIP.
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                          type: string
                      type: object
                    storage:
                      description: Where the data is kept. Unset means a volume of the default size and class.
                      properties:
                        ephemeral:
                          description: With true there is no volume, and the data is lost whenever the Pod is replaced.
                          type: boolean
                        retain:
                          description: With false, the volume and its data are deleted with the workload. Unset means true.
                          type: boolean
                        size:
                          anyOf:
                            - type: integer
                            - type: string
                          description: The size of the volume. It can grow but not shrink. Unset means 10Gi for Prometheus, else 1Gi.
                          maxLength: 64
                          minimum: 1
                          pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        storageClass:
                          description: It cannot change once the volume exists. Unset means the cluster's default.
                          maxLength: 253
                          pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                          type: string
                      type: object
                    tag:
                      description: A tag or a digest. Unset means the version that this operator's release pins.
                      maxLength: 256
                      pattern: ^(\w[-.\w]{0,127}|(\w[-.\w]{0,127}@)?sha256:[0-9a-f]{64})?$
                      type: string
                    tolerations:
                      description: The taints that its node may have.
                      items:
                        properties:
                          effect:
                            description: The effect of the taint. Unset matches every effect.
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                            type: string
                          key:
                            description: The key of the taint. Empty matches every key.
                            maxLength: 317
                            type: string
                          operator:
                            description: Exists matches any value. Unset means Equal.
                            enum:
                              - Exists
                              - Equal
                            type: string
                          tolerationSeconds:
                            description: How long a NoExecute taint is borne.
                            format: int64
                            type: integer
                          value:
                            description: The value of the taint.
                            maxLength: 63
                            type: string
                        type: object
                      maxItems: 64
                      type: array
                  type: object
                labels:
                  additionalProperties:
                    maxLength: 63
                    type: string
                  description: Put on every child and Pod, and never in a selector.
                  maxProperties: 64
                  type: object
                namespace:
                  description: If set, it must be the resource's own namespace.
                  maxLength: 63
                  type: string
                prometheus:
                  default: {}
                  description: The Prometheus server.
                  properties:
                    affinity:
                      description: Where it runs, as in a Pod.
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                  - preference
                                  - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              enum:
                                                - DoesNotExist
                                                - Exists
                                                - Gt
                                                - In
                                                - Lt
                                                - NotIn
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  type: array
                              required:
                                - nodeSelectorTerms
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                                type: object
                              type: array
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                                - key
                                                - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                  - podAffinityTerm
                                  - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                                type: object
                              type: array
                          type: object
                      type: object
                    alertmanagers:
                      description: Where to send alerts. Each gets all of them.
                      items:
                        properties:
                          basicAuth:
                            description: HTTP basic authentication.
                            properties:
                              passwordSecretRef:
                                description: The password.
                                properties:
                                  key:
                                    default: password
                                    description: The key in its data.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The name of the Secret, in the same namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                required:
                                  - name
                                type: object
                                x-kubernetes-map-type: atomic
                              username:
                                description: The user name.
                                maxLength: 190
                                minLength: 1
                                type: string
                            required:
                              - username
                              - passwordSecretRef
                            type: object
                          bearerTokenSecretRef:
                            description: A bearer token.
                            properties:
                              key:
                                default: token
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: The name of the Secret, in the same namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                              - name
                            type: object
                            x-kubernetes-map-type: atomic
                          caSecretRef:
                            description: The authority that signed the receiver's certificate, in PEM.
                            properties:
                              key:
                                default: ca.crt
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: The name of the Secret, in the same namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                              - name
                            type: object
                            x-kubernetes-map-type: atomic
                          url:
                            description: Such as http://alertmanager.monitoring:9093.
                            maxLength: 4096
                            type: string
                        required:
                          - url
                        type: object
                      maxItems: 16
                      type: array
                    autoscaling:
                      description: Sizes memory and the volume from the server's own metrics.
                      properties:
                        interval:
                          default: 30s
                          description: How often the server is asked for its metrics.
                          format: duration
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                          type: string
                        memory:
                          description: The bounds of the memory request and limit. Unset, memory is never changed.
                          properties:
                            cooldown:
                              default: 10m
                              description: The least time between two restarts.
                              format: duration
                              maxLength: 32
                              pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                              type: string
                            max:
                              anyOf:
                                - type: integer
                                - type: string
                              description: The most memory that the server is given.
                              maxLength: 64
                              minimum: 1
                              pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            min:
                              anyOf:
                                - type: integer
                                - type: string
                              description: The least memory that the server is given.
                              maxLength: 64
                              minimum: 1
                              pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            shrinkAfter:
                              default: 24h
                              description: How long use must stay low before memory shrinks.
                              format: duration
                              maxLength: 32
                              pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                              type: string
                          required:
                            - min
                            - max
                          type: object
                        mode:
                          default: Recommend
                          description: Status has the recommendation in both. Apply also acts on it, within the bounds.
                          enum:
                            - Recommend
                            - Apply
                          type: string
                        storage:
                          description: The bound of the volume, which starts at storage.size. Unset, it is never changed.
                          properties:
                            max:
                              anyOf:
                                - type: integer
                                - type: string
                              description: The largest size that the volume is given.
                              maxLength: 64
                              minimum: 1
                              pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                          required:
                            - max
                          type: object
                      type: object
                    backup:
                      description: Backs the data up on a schedule, and restores it into an empty volume. A new value in the annotation opkit.dev/backup-now backs up at once.
                      properties:
                        image:
                          description: An image with restic 0.18 or later and sh. Unset means restic's own.
                          maxLength: 512
                          pattern: ^[-._:/@a-zA-Z0-9]*$
                          type: string
                        keep:
                          default: 7
                          description: How many of this volume's snapshots to keep.
                          format: int64
                          maximum: 100000
                          minimum: 1
                          type: integer
                        repository:
                          description: A restic repository, such as s3:https://s3.example.com/bucket/path.
                          maxLength: 1024
                          type: string
                        resources:
                          description: Unset means small requests and no limits.
                          properties:
                            limits:
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              description: The most that may be used, by resource name.
                              maxProperties: 32
                              type: object
                            requests:
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              description: What is reserved, by resource name.
                              maxProperties: 32
                              type: object
                          type: object
                        schedule:
                          description: Five cron fields, in UTC, such as "30 2 * * *".
                          maxLength: 256
                          type: string
                        secretRef:
                          description: It holds RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                          properties:
                            name:
                              description: The name of the Secret, in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                            - name
                          type: object
                      required:
                        - schedule
                        - repository
                        - secretRef
                      type: object
                    config:
                      description: A whole prometheus.yml. Unset, it scrapes the annotated Pods and Services of its namespace.
                      type: string
                    enabled:
                      default: true
                      description: With false, its objects are removed, but for its volume.
                      type: boolean
                    externalLabels:
                      additionalProperties:
                        maxLength: 8192
                        type: string
                      description: Put on every sample and alert that leaves this Prometheus.
                      maxProperties: 64
                      type: object
                    image:
                      description: The image. Its own tag or digest wins over tag. Unset means the official one.
                      maxLength: 512
                      pattern: ^[-._:/@a-zA-Z0-9]*$
                      type: string
                    imagePullSecrets:
                      description: The credentials for pulling its images.
                      items:
                        properties:
                          name:
                            description: The name of a Secret in the same namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                          - name
                        type: object
                      maxItems: 64
                      type: array
                    nodeSelector:
                      additionalProperties:
                        maxLength: 63
                        type: string
                      description: Labels that its node must have.
                      maxProperties: 64
                      type: object
                    platformIds:
                      description: Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.
                      type: boolean
                    podAnnotations:
                      additionalProperties:
                        maxLength: 16384
                        type: string
                      description: Annotations for its Pods.
                      maxProperties: 64
                      type: object
                    priorityClassName:
                      description: The PriorityClass of its Pods.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    remoteWrite:
                      description: Where to send samples.
                      items:
                        properties:
                          basicAuth:
                            description: HTTP basic authentication.
                            properties:
                              passwordSecretRef:
                                description: The password.
                                properties:
                                  key:
                                    default: password
                                    description: The key in its data.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The name of the Secret, in the same namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                required:
                                  - name
                                type: object
                                x-kubernetes-map-type: atomic
                              username:
                                description: The user name.
                                maxLength: 190
                                minLength: 1
                                type: string
                            required:
                              - username
                              - passwordSecretRef
                            type: object
                          bearerTokenSecretRef:
                            description: A bearer token.
                            properties:
                              key:
                                default: token
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: The name of the Secret, in the same namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                              - name
                            type: object
                            x-kubernetes-map-type: atomic
                          caSecretRef:
                            description: The authority that signed the receiver's certificate, in PEM.
                            properties:
                              key:
                                default: ca.crt
                                description: The key in its data.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: The name of the Secret, in the same namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                              - name
                            type: object
                            x-kubernetes-map-type: atomic
                          headers:
                            additionalProperties:
                              maxLength: 8192
                              type: string
                            description: More HTTP headers, such as X-Scope-OrgID.
                            maxProperties: 64
                            type: object
                          url:
                            description: Such as https://metrics.example.com/api/v1/write.
                            maxLength: 4096
                            type: string
                        required:
                          - url
                        type: object
                      maxItems: 16
                      type: array
                    remoteWriteReceiver:
                      description: Accepts samples at /api/v1/write from anyone who can reach it. Unset means false.
                      type: boolean
                    resources:
                      description: Unset means small requests and no limits.
                      properties:
                        limits:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: The most that may be used, by resource name.
                          maxProperties: 32
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: What is reserved, by resource name.
                          maxProperties: 32
                          type: object
                      type: object
                    restoreFrom:
                      description: What fills the next empty volume, once for each value. A volume that holds data is left as it is.
                      properties:
                        image:
                          description: An image with restic 0.18 or later and sh. Unset means restic's own.
                          maxLength: 512
                          pattern: ^[-._:/@a-zA-Z0-9]*$
                          type: string
                        name:
                          description: The resource that was backed up. Unset means its own name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        namespace:
                          description: The namespace that was backed up. Unset means its own.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        repository:
                          description: A restic repository. Unset means backup's.
                          maxLength: 1024
                          type: string
                        resources:
                          description: Unset means the server's.
                          properties:
                            limits:
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              description: The most that may be used, by resource name.
                              maxProperties: 32
                              type: object
                            requests:
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              description: What is reserved, by resource name.
                              maxProperties: 32
                              type: object
                          type: object
                        secretRef:
                          description: The repository's Secret. Unset means backup's.
                          properties:
                            name:
                              description: The name of the Secret, in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                            - name
                          type: object
                        snapshot:
                          description: The ID of a snapshot, or none to start empty. Unset means the latest of that resource.
                          maxLength: 64
                          type: string
                      type: object
                    retention:
                      default: 15d
                      description: How long samples are kept.
                      maxLength: 32
                      minLength: 1
                      pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                      type: string
                    retentionSize:
                      anyOf:
                        - type: integer
                        - type: string
                      description: The oldest samples go once the data is this large. Unset, and at most, 80% of the volume.
                      maxLength: 64
                      minimum: 1
                      pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    rules:
                      description: Groups of alert and recording rules.
                      items:
                        properties:
                          interval:
                            description: How often it is evaluated. Unset means the global interval.
                            maxLength: 32
                            minLength: 1
                            pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                            type: string
                          labels:
                            additionalProperties:
                              maxLength: 8192
                              type: string
                            description: Labels for what each of its rules gives. A rule's own win.
                            maxProperties: 64
                            type: object
                          limit:
                            description: A rule that gives more series or alerts fails. 0 is no limit.
                            format: int64
                            minimum: 0
                            type: integer
                          name:
                            description: The name of the group.
                            maxLength: 190
                            minLength: 1
                            type: string
                          query_offset:
                            description: How far into the past its rules are evaluated.
                            maxLength: 32
                            minLength: 1
                            pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                            type: string
                          rules:
                            description: Its rules, evaluated in order.
                            items:
                              properties:
                                alert:
                                  description: The name of the alert. A rule has either alert or record.
                                  maxLength: 190
                                  minLength: 1
                                  type: string
                                annotations:
                                  additionalProperties:
                                    maxLength: 8192
                                    type: string
                                  description: Annotations for the alert.
                                  maxProperties: 64
                                  type: object
                                expr:
                                  description: The PromQL expression.
                                  maxLength: 16384
                                  type: string
                                for:
                                  description: How long the expression must hold before the alert fires.
                                  maxLength: 32
                                  minLength: 1
                                  pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                                  type: string
                                keep_firing_for:
                                  description: How long the alert goes on after the expression stops holding.
                                  maxLength: 32
                                  minLength: 1
                                  pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                                  type: string
                                labels:
                                  additionalProperties:
                                    maxLength: 8192
                                    type: string
                                  description: Labels for the alert or the series.
                                  maxProperties: 64
                                  type: object
                                record:
                                  description: The name of the series to record.
                                  maxLength: 190
                                  minLength: 1
                                  type: string
                              required:
                                - expr
                              type: object
                            maxItems: 1000
                            type: array
                        required:
                          - name
                          - rules
                        type: object
                      maxItems: 256
                      type: array
                    service:
                      description: Its Service.
                      properties:
                        labels:
                          additionalProperties:
                            maxLength: 63
                            type: string
                          description: More labels, for the Service alone.
                          maxProperties: 64
                          type: object
                        nodePort:
                          description: Ignored for ClusterIP.
                          format: int64
                          maximum: 32767
                          minimum: 30000
                          type: integer
                        port:
                          description: Unset means 9090 for Prometheus, 3000 for Grafana.
                          format: int64
                          maximum: 65535
                          minimum: 1
                          type: integer
                        type:
                          description: Unset means ClusterIP.
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                          type: string
                      type: object
                    storage:
                      description: Where the data is kept. Unset means a volume of the default size and class.
                      properties:
                        ephemeral:
                          description: With true there is no volume, and the data is lost whenever the Pod is replaced.
                          type: boolean
                        retain:
                          description: With false, the volume and its data are deleted with the workload. Unset means true.
                          type: boolean
                        size:
                          anyOf:
                            - type: integer
                            - type: string
                          description: The size of the volume. It can grow but not shrink. Unset means 10Gi for Prometheus, else 1Gi.
                          maxLength: 64
                          minimum: 1
                          pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        storageClass:
                          description: It cannot change once the volume exists. Unset means the cluster's default.
                          maxLength: 253
                          pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                          type: string
                      type: object
                    tag:
                      description: A tag or a digest. Unset means the version that this operator's release pins.
                      maxLength: 256
                      pattern: ^(\w[-.\w]{0,127}|(\w[-.\w]{0,127}@)?sha256:[0-9a-f]{64})?$
                      type: string
                    tolerations:
                      description: The taints that its node may have.
                      items:
                        properties:
                          effect:
                            description: The effect of the taint. Unset matches every effect.
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                            type: string
                          key:
                            description: The key of the taint. Empty matches every key.
                            maxLength: 317
                            type: string
                          operator:
                            description: Exists matches any value. Unset means Equal.
                            enum:
                              - Exists
                              - Equal
                            type: string
                          tolerationSeconds:
                            description: How long a NoExecute taint is borne.
                            format: int64
                            type: integer
                          value:
                            description: The value of the taint.
                            maxLength: 63
                            type: string
                        type: object
                      maxItems: 64
                      type: array
                  type: object
              type: object
            status:
              default:
                observedGeneration: -1
              description: What was last observed.
              properties:
                autoscaling:
                  description: What autoscaling recommends, and why.
                  properties:
                    memory:
                      description: The recommendation for memory.
                      properties:
                        applied:
                          description: The request and limit that replace those of resources.
                          type: string
                        didNotFit:
                          description: The size that was last taken back.
                          type: string
                        floor:
                          description: It was OOMKilled with less, so it does not shrink below this.
                          type: string
                        lastScaleTime:
                          description: When applied last changed.
                          format: date-time
                          type: string
                        lowSince:
                          description: Since when use has been low enough to shrink.
                          format: date-time
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        pendingSince:
                          description: Since when the new Pod has had no place.
                          format: date-time
                          type: string
                        previous:
                          description: What it goes back to if the new Pod finds no place. 0 means resources.
                          type: string
                        reason:
                          description: Why, as one word for programs.
                          type: string
                        recommended:
                          description: The size that it should have. Unset until there are metrics.
                          type: string
                      required:
                        - reason
                        - message
                      type: object
                    storage:
                      description: The recommendation for the volume, if there is one.
                      properties:
                        message:
                          description: Why, for people.
                          type: string
                        reason:
                          description: Why, as one word for programs.
                          type: string
                        recommended:
                          description: The size that it should have. Unset until there are metrics.
                          type: string
                      required:
                        - reason
                        - message
                      type: object
                  required:
                    - memory
                  type: object
                backup:
                  description: The state of its backups.
                  properties:
                    active:
                      description: The backup that is under way, and what it waits for.
                      type: string
                    dueTime:
                      description: When the schedule asks for the next success.
                      format: date-time
                      type: string
                    lastFailure:
                      description: The last try that failed. It stays after a later success.
                      properties:
                        message:
                          description: The cause.
                          type: string
                        time:
                          description: When it ended.
                          format: date-time
                          type: string
                      required:
                        - time
                        - message
                      type: object
                    lastRequest:
                      description: The last value of opkit.dev/backup-now that was backed up.
                      type: string
                    lastSuccess:
                      description: The last backup that was saved.
                      properties:
                        message:
                          description: What it did, and why if older snapshots could not be removed.
                          type: string
                        snapshot:
                          description: The ID of its snapshot.
                          type: string
                        time:
                          description: When it ended.
                          format: date-time
                          type: string
                      required:
                        - time
                      type: object
                  type: object
                childKinds:
                  description: The kinds of which it has children.
                  items:
                    maxLength: 320
                    type: string
                  maxItems: 256
                  type: array
                conditions:
                  description: The latest observations, one of each type.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: The cause, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that was judged.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause, as one CamelCase word for programs.
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: What the condition is about, such as Ready.
                        maxLength: 316
                        minLength: 1
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                grafanaStatus:
                  description: The state of Grafana.
                  properties:
                    endpoint:
                      description: Its URL inside the cluster.
                      type: string
                    message:
                      description: Its state, and why if it is not ready.
                      type: string
                    ready:
                      description: Whether its workload has rolled out.
                      type: boolean
                    replicas:
                      description: How many of its Pods are ready.
                      format: int64
                      type: integer
                  required:
                    - ready
                  type: object
                lastUpdated:
                  description: When the status last changed.
                  format: date-time
                  type: string
                message:
                  description: Why it is in this phase.
                  type: string
                observedGeneration:
                  description: The metadata.generation that this status describes, or -1 before the first pass.
                  format: int64
                  minimum: -1
                  type: integer
                opkit:
                  description: "The runtime's own records: why it is not ready, and which Jobs have ended."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                phase:
                  description: Ready means that the current spec has rolled out.
                  enum:
                    - Pending
                    - Updating
                    - Ready
                    - Failed
                  type: string
                prometheusStatus:
                  description: The state of Prometheus.
                  properties:
                    endpoint:
                      description: Its URL inside the cluster.
                      type: string
                    message:
                      description: Its state, and why if it is not ready.
                      type: string
                    ready:
                      description: Whether its workload has rolled out.
                      type: boolean
                    replicas:
                      description: How many of its Pods are ready.
                      format: int64
                      type: integer
                  required:
                    - ready
                  type: object
                restore:
                  description: The snapshot that was restored, or why none was.
                  type: string
                volume:
                  description: Whether the volume is full.
                  properties:
                    capacity:
                      description: Its capacity, when it was last looked at.
                      type: string
                    failedWrites:
                      description: Prometheus' count of failed writes, when it was last asked.
                      type: number
                    fullAt:
                      description: The capacity at which it is full. Unset while it is not.
                      type: string
                    growthTime:
                      description: When it last grew.
                      format: date-time
                      type: string
                    storedSamples:
                      description: Its count of stored samples, while the volume is full.
                      type: number
                    usedPercent:
                      description: How much of it Prometheus' data takes, rounded down to tens. Unset below 70.
                      format: int64
                      type: integer
                  type: object
                warnings:
                  description: What puts its data at risk, though it may be ready.
                  items:
                    type: string
                  type: array
              type: object
          type: object
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    opkit.dev/writer-rights: '{"v1":{"spec.passwordSecretRef":["get secrets named in spec.passwordSecretRef"],"spec.backup.image":["get secrets named in spec.passwordSecretRef","get secrets named in spec.backup.secretRef.name","create pods","get secrets named in spec.restoreFrom.secretRef.name"],"spec.restoreFrom":["get secrets named in spec.passwordSecretRef","get secrets named in spec.backup.secretRef.name","get secrets named in spec.restoreFrom.secretRef.name","get secrets named in spec.imagePullSecrets[*].name"],"spec.image":["get secrets named in spec.passwordSecretRef","get secrets named in spec.backup.secretRef.name","get secrets named in spec.restoreFrom.secretRef.name","create pods","get secrets named in spec.imagePullSecrets[*].name"],"spec.tag":["get secrets named in spec.passwordSecretRef","get secrets named in spec.backup.secretRef.name","get secrets named in spec.restoreFrom.secretRef.name","create pods","get secrets named in spec.imagePullSecrets[*].name"],"spec.podAnnotations":["get secrets named in spec.passwordSecretRef","get secrets named in spec.backup.secretRef.name","get secrets named in spec.restoreFrom.secretRef.name","create pods","get secrets named in spec.imagePullSecrets[*].name"],"spec.backup.secretRef.name":["get secrets named in spec.backup.secretRef.name"],"spec.backup.repository":["get secrets named in spec.backup.secretRef.name","get secrets named in spec.restoreFrom.secretRef.name"],"spec.restoreFrom.secretRef.name":["get secrets named in spec.restoreFrom.secretRef.name"],"spec.restoreFrom.image":["create pods"],"spec.nodeSelector":["create pods"],"spec.tolerations[*]":["create pods"],"spec.affinity":["create pods"],"spec.priorityClassName":["create pods"],"spec.imagePullSecrets[*].name":["get secrets named in spec.imagePullSecrets[*].name"]}}'
  labels:
    app.kubernetes.io/name: opkit
  name: redis.testapp.timd.cn
spec:
  group: testapp.timd.cn
  names:
    kind: Redis
    listKind: RedisList
    plural: redis
    singular: redis
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .spec.port
          name: Port
          type: integer
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .status.endpoint
          name: Endpoint
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: Runs one Redis server that requires a password.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              default: {}
              description: What is wanted.
              properties:
                affinity:
                  description: Where it runs, as in a Pod.
                  properties:
                    nodeAffinity:
                      properties:
                        preferredDuringSchedulingIgnoredDuringExecution:
                          items:
                            properties:
                              preference:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                            - DoesNotExist
                                            - Exists
                                            - Gt
                                            - In
                                            - Lt
                                            - NotIn
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                  matchFields:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                            - DoesNotExist
                                            - Exists
                                            - Gt
                                            - In
                                            - Lt
                                            - NotIn
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                type: object
                                x-kubernetes-map-type: atomic
                              weight:
                                format: int32
                                type: integer
                            required:
                              - preference
                              - weight
                            type: object
                          type: array
                        requiredDuringSchedulingIgnoredDuringExecution:
                          properties:
                            nodeSelectorTerms:
                              items:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                            - DoesNotExist
                                            - Exists
                                            - Gt
                                            - In
                                            - Lt
                                            - NotIn
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                  matchFields:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          enum:
                                            - DoesNotExist
                                            - Exists
                                            - Gt
                                            - In
                                            - Lt
                                            - NotIn
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                type: object
                                x-kubernetes-map-type: atomic
                              type: array
                          required:
                            - nodeSelectorTerms
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    podAffinity:
                      properties:
                        preferredDuringSchedulingIgnoredDuringExecution:
                          items:
                            properties:
                              podAffinityTerm:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                                type: object
                              weight:
                                format: int32
                                type: integer
                            required:
                              - podAffinityTerm
                              - weight
                            type: object
                          type: array
                        requiredDuringSchedulingIgnoredDuringExecution:
                          items:
                            properties:
                              labelSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              matchLabelKeys:
                                items:
                                  type: string
                                type: array
                              mismatchLabelKeys:
                                items:
                                  type: string
                                type: array
                              namespaceSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              namespaces:
                                items:
                                  type: string
                                type: array
                              topologyKey:
                                type: string
                            required:
                              - topologyKey
                            type: object
                          type: array
                      type: object
                    podAntiAffinity:
                      properties:
                        preferredDuringSchedulingIgnoredDuringExecution:
                          items:
                            properties:
                              podAffinityTerm:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                            - key
                                            - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                                type: object
                              weight:
                                format: int32
                                type: integer
                            required:
                              - podAffinityTerm
                              - weight
                            type: object
                          type: array
                        requiredDuringSchedulingIgnoredDuringExecution:
                          items:
                            properties:
                              labelSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              matchLabelKeys:
                                items:
                                  type: string
                                type: array
                              mismatchLabelKeys:
                                items:
                                  type: string
                                type: array
                              namespaceSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              namespaces:
                                items:
                                  type: string
                                type: array
                              topologyKey:
                                type: string
                            required:
                              - topologyKey
                            type: object
                          type: array
                      type: object
                  type: object
                autoscaling:
                  description: Sizes memory and the volume from the server's own metrics.
                  properties:
                    interval:
                      default: 30s
                      description: How often the server is asked for its metrics.
                      format: duration
                      maxLength: 32
                      pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                      type: string
                    memory:
                      description: The bounds of the memory request and limit. Unset, memory is never changed.
                      properties:
                        cooldown:
                          default: 10m
                          description: The least time between two restarts.
                          format: duration
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                          type: string
                        max:
                          anyOf:
                            - type: integer
                            - type: string
                          description: The most memory that the server is given.
                          maxLength: 64
                          minimum: 1
                          pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        min:
                          anyOf:
                            - type: integer
                            - type: string
                          description: The least memory that the server is given.
                          maxLength: 64
                          minimum: 1
                          pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        shrinkAfter:
                          default: 24h
                          description: How long use must stay low before memory shrinks.
                          format: duration
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                          type: string
                      required:
                        - min
                        - max
                      type: object
                    mode:
                      default: Recommend
                      description: Status has the recommendation in both. Apply also acts on it, within the bounds.
                      enum:
                        - Recommend
                        - Apply
                      type: string
                    storage:
                      description: The bound of the volume, which starts at storage.size. Unset, it is never changed.
                      properties:
                        max:
                          anyOf:
                            - type: integer
                            - type: string
                          description: The largest size that the volume is given.
                          maxLength: 64
                          minimum: 1
                          pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                      required:
                        - max
                      type: object
                  type: object
                backup:
                  description: Backs the data up on a schedule, and restores it into an empty volume. A new value in the annotation opkit.dev/backup-now backs up at once.
                  properties:
                    image:
                      description: An image with restic 0.18 or later and sh. Unset means restic's own.
                      maxLength: 512
                      pattern: ^[-._:/@a-zA-Z0-9]*$
                      type: string
                    keep:
                      default: 7
                      description: How many of this volume's snapshots to keep.
                      format: int64
                      maximum: 100000
                      minimum: 1
                      type: integer
                    repository:
                      description: A restic repository, such as s3:https://s3.example.com/bucket/path.
                      maxLength: 1024
                      type: string
                    resources:
                      description: Unset means small requests and no limits.
                      properties:
                        limits:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: The most that may be used, by resource name.
                          maxProperties: 32
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: What is reserved, by resource name.
                          maxProperties: 32
                          type: object
                      type: object
                    schedule:
                      description: Five cron fields, in UTC, such as "30 2 * * *".
                      maxLength: 256
                      type: string
                    secretRef:
                      description: It holds RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                      properties:
                        name:
                          description: The name of the Secret, in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                        - name
                      type: object
                  required:
                    - schedule
                    - repository
                    - secretRef
                  type: object
                image:
                  description: The image. Its own tag or digest wins over tag. Unset means the official one.
                  maxLength: 512
                  pattern: ^[-._:/@a-zA-Z0-9]*$
                  type: string
                imagePullSecrets:
                  description: The credentials for pulling its images.
                  items:
                    properties:
                      name:
                        description: The name of a Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                      - name
                    type: object
                  maxItems: 64
                  type: array
                maxmemory:
                  anyOf:
                    - type: integer
                    - type: string
                  description: "The most that the data may take: a quantity such as 512Mi, or a share of the memory limit such as 75%."
                  maxLength: 32
                  minimum: 1
                  pattern: ^([1-9][0-9]?%|[0-9]+(\.[0-9]+)?([KMGT]i|[kMGT])?)$
                  x-kubernetes-int-or-string: true
                maxmemoryPolicy:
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
                  type: string
                modules:
                  description: Loads the modules that the image ships, such as JSON, search and time series. Unset means false.
                  type: boolean
                nodeSelector:
                  additionalProperties:
                    maxLength: 63
                    type: string
                  description: Labels that its node must have.
                  maxProperties: 64
                  type: object
                passwordSecretRef:
                  description: The password that clients must give. Unset, one is generated.
                  properties:
                    key:
                      default: password
                      description: The key in its data.
                      maxLength: 253
                      pattern: ^[-._a-zA-Z0-9]+$
                      type: string
                    name:
                      description: The name of the Secret, in the same namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                    - name
                  type: object
                  x-kubernetes-map-type: atomic
                platformIds:
                  description: Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.
                  type: boolean
                podAnnotations:
                  additionalProperties:
                    maxLength: 16384
                    type: string
                  description: Annotations for its Pods.
                  maxProperties: 64
                  type: object
                port:
                  default: 6379
                  description: The port of the server and of its Service.
                  format: int64
                  maximum: 6380
                  minimum: 6370
                  type: integer
                priorityClassName:
                  description: The PriorityClass of its Pods.
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
                resources:
                  description: Unset means small requests and no limits.
                  properties:
                    limits:
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      description: The most that may be used, by resource name.
                      maxProperties: 32
                      type: object
                    requests:
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      description: What is reserved, by resource name.
                      maxProperties: 32
                      type: object
                  type: object
                restoreFrom:
                  description: What fills the next empty volume, once for each value. A volume that holds data is left as it is.
                  properties:
                    image:
                      description: An image with restic 0.18 or later and sh. Unset means restic's own.
                      maxLength: 512
                      pattern: ^[-._:/@a-zA-Z0-9]*$
                      type: string
                    name:
                      description: The resource that was backed up. Unset means its own name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    namespace:
                      description: The namespace that was backed up. Unset means its own.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    repository:
                      description: A restic repository. Unset means backup's.
                      maxLength: 1024
                      type: string
                    resources:
                      description: Unset means the server's.
                      properties:
                        limits:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: The most that may be used, by resource name.
                          maxProperties: 32
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            maxLength: 64
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                          description: What is reserved, by resource name.
                          maxProperties: 32
                          type: object
                      type: object
                    secretRef:
                      description: The repository's Secret. Unset means backup's.
                      properties:
                        name:
                          description: The name of the Secret, in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                        - name
                      type: object
                    snapshot:
                      description: The ID of a snapshot, or none to start empty. Unset means the latest of that resource.
                      maxLength: 64
                      type: string
                  type: object
                storage:
                  description: Where the data is kept. Unset means a volume of the default size and class.
                  properties:
                    ephemeral:
                      description: With true there is no volume, and the data is lost whenever the Pod is replaced.
                      type: boolean
                    retain:
                      description: With false, the volume and its data are deleted with the workload. Unset means true.
                      type: boolean
                    size:
                      anyOf:
                        - type: integer
                        - type: string
                      description: The size of the volume. It can grow but not shrink. Unset means 10Gi for Prometheus, else 1Gi.
                      maxLength: 64
                      minimum: 1
                      pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    storageClass:
                      description: It cannot change once the volume exists. Unset means the cluster's default.
                      maxLength: 253
                      pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                      type: string
                  type: object
                tag:
                  description: A tag or a digest. Unset means the version that this operator's release pins.
                  maxLength: 256
                  pattern: ^(\w[-.\w]{0,127}|(\w[-.\w]{0,127}@)?sha256:[0-9a-f]{64})?$
                  type: string
                tolerations:
                  description: The taints that its node may have.
                  items:
                    properties:
                      effect:
                        description: The effect of the taint. Unset matches every effect.
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                        type: string
                      key:
                        description: The key of the taint. Empty matches every key.
                        maxLength: 317
                        type: string
                      operator:
                        description: Exists matches any value. Unset means Equal.
                        enum:
                          - Exists
                          - Equal
                        type: string
                      tolerationSeconds:
                        description: How long a NoExecute taint is borne.
                        format: int64
                        type: integer
                      value:
                        description: The value of the taint.
                        maxLength: 63
                        type: string
                    type: object
                  maxItems: 64
                  type: array
              type: object
            status:
              default:
                observedGeneration: -1
              description: What was last observed.
              properties:
                autoscaling:
                  description: What autoscaling recommends, and why.
                  properties:
                    memory:
                      description: The recommendation for memory.
                      properties:
                        applied:
                          description: The request and limit that replace those of resources.
                          type: string
                        didNotFit:
                          description: The size that was last taken back.
                          type: string
                        floor:
                          description: It was OOMKilled with less, so it does not shrink below this.
                          type: string
                        lastScaleTime:
                          description: When applied last changed.
                          format: date-time
                          type: string
                        lowSince:
                          description: Since when use has been low enough to shrink.
                          format: date-time
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        pendingSince:
                          description: Since when the new Pod has had no place.
                          format: date-time
                          type: string
                        previous:
                          description: What it goes back to if the new Pod finds no place. 0 means resources.
                          type: string
                        reason:
                          description: Why, as one word for programs.
                          type: string
                        recommended:
                          description: The size that it should have. Unset until there are metrics.
                          type: string
                      required:
                        - reason
                        - message
                      type: object
                    storage:
                      description: The recommendation for the volume, if there is one.
                      properties:
                        message:
                          description: Why, for people.
                          type: string
                        reason:
                          description: Why, as one word for programs.
                          type: string
                        recommended:
                          description: The size that it should have. Unset until there are metrics.
                          type: string
                      required:
                        - reason
                        - message
                      type: object
                  required:
                    - memory
                  type: object
                backup:
                  description: The state of its backups.
                  properties:
                    active:
                      description: The backup that is under way, and what it waits for.
                      type: string
                    dueTime:
                      description: When the schedule asks for the next success.
                      format: date-time
                      type: string
                    lastFailure:
                      description: The last try that failed. It stays after a later success.
                      properties:
                        message:
                          description: The cause.
                          type: string
                        time:
                          description: When it ended.
                          format: date-time
                          type: string
                      required:
                        - time
                        - message
                      type: object
                    lastRequest:
                      description: The last value of opkit.dev/backup-now that was backed up.
                      type: string
                    lastSuccess:
                      description: The last backup that was saved.
                      properties:
                        message:
                          description: What it did, and why if older snapshots could not be removed.
                          type: string
                        snapshot:
                          description: The ID of its snapshot.
                          type: string
                        time:
                          description: When it ended.
                          format: date-time
                          type: string
                      required:
                        - time
                      type: object
                  type: object
                childKinds:
                  description: The kinds of which it has children.
                  items:
                    maxLength: 320
                    type: string
                  maxItems: 256
                  type: array
                conditions:
                  description: The latest observations, one of each type.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: The cause, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that was judged.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause, as one CamelCase word for programs.
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: What the condition is about, such as Ready.
                        maxLength: 316
                        minLength: 1
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                endpoint:
                  description: Its host and port inside the cluster.
                  type: string
                observedGeneration:
                  description: The metadata.generation that this status describes, or -1 before the first pass.
                  format: int64
                  minimum: -1
                  type: integer
                opkit:
                  description: "The runtime's own records: why it is not ready, and which Jobs have ended."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                passwordSecret:
                  description: The name of the Secret that holds the password.
                  type: string
                restore:
                  description: The snapshot that was restored, or why none was.
                  type: string
                volume:
                  description: Whether the volume is full.
                  properties:
                    capacity:
                      description: Its capacity, when it was last looked at.
                      type: string
                    failedWrites:
                      description: Prometheus' count of failed writes, when it was last asked.
                      type: number
                    fullAt:
                      description: The capacity at which it is full. Unset while it is not.
                      type: string
                    growthTime:
                      description: When it last grew.
                      format: date-time
                      type: string
                    storedSamples:
                      description: Its count of stored samples, while the volume is full.
                      type: number
                    usedPercent:
                      description: How much of it Prometheus' data takes, rounded down to tens. Unset below 70.
                      format: int64
                      type: integer
                  type: object
                warnings:
                  description: What puts its data at risk, though it may be ready.
                  items:
                    type: string
                  type: array
              type: object
          type: object
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    opkit.dev/writer-rights: '{"v1":{"spec.storage.password":["get secrets named in spec.storage.password"],"spec.storage.host":["get secrets named in spec.storage.password"],"spec.banner":["get secrets named in spec.storage.password","create the object"],"spec.tolerations[*]":["create pods"]}}'
  labels:
    app.kubernetes.io/name: opkit
  name: guestbooks.example.my.domain
spec:
  group: example.my.domain
  names:
    categories:
      - opkit
    kind: Guestbook
    listKind: GuestbookList
    plural: guestbooks
    shortNames:
      - gb
    singular: guestbook
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .spec.title
          name: Title
          type: string
        - jsonPath: .spec.visibility
          name: Visibility
          type: string
        - jsonPath: .status.entryCount
          name: Entries
          type: integer
        - jsonPath: .spec.storage.type
          name: Storage
          priority: 1
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: "A book that visitors sign. No controller acts on it: other services read and write it."
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What is wanted.
              properties:
                autoscaling:
                  description: Limits for an autoscaler.
                  properties:
                    max:
                      description: The most replicas.
                      format: int64
                      maximum: 100
                      minimum: 1
                      type: integer
                    min:
                      default: 1
                      description: The fewest replicas.
                      format: int64
                      minimum: 1
                      type: integer
                  required:
                    - max
                  type: object
                  x-kubernetes-validations:
                    - message: min may not be above max
                      rule: self.min <= self.max
                banner:
                  description: A Kubernetes object, such as a ConfigMap, to show on top.
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                contact:
                  description: Who to write to about it.
                  format: email
                  maxLength: 254
                  type: string
                display:
                  default: {}
                  description: How it looks.
                  properties:
                    color:
                      default: "#336699"
                      description: The colour of the heading.
                      format: hexcolor
                      type: string
                    pageSize:
                      default: 20
                      description: Entries on one page.
                      format: int64
                      maximum: 100
                      minimum: 10
                      multipleOf: 10
                      type: integer
                  type: object
                entries:
                  description: The signatures.
                  items:
                    properties:
                      author:
                        description: Who signed. Each author has one entry.
                        maxLength: 64
                        minLength: 1
                        type: string
                      message:
                        description: What they wrote.
                        maxLength: 280
                        minLength: 1
                        type: string
                      rating:
                        description: Stars out of five.
                        exclusiveMinimum: true
                        maximum: 5
                        minimum: 0
                        type: number
                      signedAt:
                        description: When they signed.
                        format: date-time
                        type: string
                    required:
                      - author
                      - message
                    type: object
                  maxItems: 1000
                  type: array
                  x-kubernetes-list-map-keys:
                    - author
                  x-kubernetes-list-type: map
                links:
                  additionalProperties:
                    format: uri
                    maxLength: 2048
                    type: string
                  description: Addresses to show, by their text.
                  maxProperties: 8
                  type: object
                port:
                  anyOf:
                    - type: integer
                    - type: string
                  default: http
                  description: The number or name of its port.
                  maxLength: 15
                  maximum: 65535
                  minLength: 1
                  minimum: 1
                  x-kubernetes-int-or-string: true
                readers:
                  description: The Pods that may read a private book.
                  properties:
                    matchExpressions:
                      description: Tests that must all pass.
                      items:
                        properties:
                          key:
                            description: The label to test.
                            maxLength: 317
                            minLength: 1
                            type: string
                          operator:
                            description: The test.
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            type: string
                          values:
                            description: The values for In and NotIn.
                            items:
                              maxLength: 63
                              type: string
                            maxItems: 256
                            type: array
                        required:
                          - key
                          - operator
                        type: object
                      maxItems: 64
                      type: array
                    matchLabels:
                      additionalProperties:
                        maxLength: 63
                        type: string
                      description: Labels that must all be present, with these values.
                      maxProperties: 64
                      type: object
                  type: object
                  x-kubernetes-map-type: atomic
                replicas:
                  default: 1
                  description: How many copies serve it.
                  format: int64
                  maximum: 100
                  minimum: 0
                  type: integer
                resources:
                  description: The CPU and memory of each replica.
                  properties:
                    limits:
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      description: The most that may be used, by resource name.
                      maxProperties: 32
                      type: object
                    requests:
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      description: What is reserved, by resource name.
                      maxProperties: 32
                      type: object
                  type: object
                retention:
                  default: 720h
                  description: How long an entry is kept. Null keeps it for ever.
                  format: duration
                  maxLength: 32
                  nullable: true
                  pattern: ^(0|(([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h))+)$
                  type: string
                slug:
                  description: The last part of its address.
                  maxLength: 40
                  pattern: ^[a-z0-9]+(-[a-z0-9]+)*$
                  type: string
                  x-kubernetes-validations:
                    - message: is immutable
                      rule: self == oldSelf
                storage:
                  default:
                    type: Memory
                  description: Where entries are kept.
                  oneOf:
                    - not:
                        anyOf:
                          - required:
                              - size
                          - required:
                              - host
                          - required:
                              - password
                      properties:
                        type:
                          enum:
                            - Memory
                    - not:
                        anyOf:
                          - required:
                              - host
                          - required:
                              - password
                      properties:
                        type:
                          enum:
                            - Volume
                      required:
                        - size
                    - not:
                        anyOf:
                          - required:
                              - size
                      properties:
                        type:
                          enum:
                            - Redis
                      required:
                        - host
                  properties:
                    host:
                      description: The Redis server. For type Redis.
                      format: hostname
                      maxLength: 253
                      type: string
                    password:
                      description: Its password. For type Redis.
                      properties:
                        key:
                          default: password
                          description: The key in its data.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: The name of the Secret, in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                        - name
                      type: object
                      x-kubernetes-map-type: atomic
                    size:
                      anyOf:
                        - type: integer
                        - type: string
                      description: The size of the volume. For type Volume.
                      maxLength: 64
                      minimum: 1
                      pattern: ^[+]?(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    type:
                      description: Where entries are kept.
                      enum:
                        - Memory
                        - Volume
                        - Redis
                      type: string
                  required:
                    - type
                  type: object
                tags:
                  description: Words to find it by.
                  items:
                    maxLength: 32
                    minLength: 1
                    type: string
                  maxItems: 16
                  type: array
                  x-kubernetes-list-type: set
                theme:
                  description: Settings for the theme, kept as they are given.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                title:
                  description: The heading of the book.
                  maxLength: 80
                  minLength: 1
                  type: string
                tolerations:
                  description: Taints that its Pods tolerate.
                  items:
                    properties:
                      effect:
                        description: The effect of the taint. Unset matches every effect.
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                        type: string
                      key:
                        description: The key of the taint. Empty matches every key.
                        maxLength: 317
                        type: string
                      operator:
                        description: Exists matches any value. Unset means Equal.
                        enum:
                          - Exists
                          - Equal
                        type: string
                      tolerationSeconds:
                        description: How long a NoExecute taint is borne.
                        format: int64
                        type: integer
                      value:
                        description: The value of the taint.
                        maxLength: 63
                        type: string
                    type: object
                  maxItems: 64
                  type: array
                visibility:
                  default: Public
                  description: Who may read it.
                  enum:
                    - Public
                    - Private
                  type: string
              required:
                - title
              type: object
              x-kubernetes-validations:
                - message: slug cannot be removed once it is set
                  rule: (has(self.slug)) || !(has(oldSelf.slug))
            status:
              description: What was last observed.
              properties:
                childKinds:
                  description: The kinds of which it has children.
                  items:
                    maxLength: 320
                    type: string
                  maxItems: 256
                  type: array
                conditions:
                  description: The latest observations, one of each type.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: The cause, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that was judged.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause, as one CamelCase word for programs.
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: What the condition is about, such as Ready.
                        maxLength: 316
                        minLength: 1
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                entryCount:
                  description: How many entries it has.
                  format: int64
                  minimum: 0
                  type: integer
                observedGeneration:
                  description: The metadata.generation that this status describes, or -1 before the first pass.
                  format: int64
                  minimum: -1
                  type: integer
                opkit:
                  description: "The runtime's own records: why it is not ready, and which Jobs have ended."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                replicas:
                  description: How many copies are running.
                  format: int64
                  minimum: 0
                  type: integer
                selector:
                  description: The label selector of those copies.
                  type: string
              type: object
          required:
            - spec
          type: object
      served: true
      storage: true
      subresources:
        scale:
          labelSelectorPath: .status.selector
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
        status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-controller-manager
  namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    opkit.dev/controllers: '{"mycustomresource1s.example.my.domain":{"owns":["elasticsearches.elasticsearch.k8s.elastic.co"],"finalize":false},"monitorstacks.monitoring.cillian.website":{"owns":["configmaps","cronjobs.batch","deployments.apps","jobs.batch","persistentvolumeclaims","rolebindings.rbac.authorization.k8s.io","roles.rbac.authorization.k8s.io","secrets","serviceaccounts","services","statefulsets.apps"],"finalize":false},"redis.testapp.timd.cn":{"owns":["cronjobs.batch","jobs.batch","persistentvolumeclaims","secrets","services","statefulsets.apps"],"finalize":false}}'
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-manager-role
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - endpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - limitranges
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - persistentvolumeclaims
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - resourcequotas
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - apps
    resources:
      - replicasets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - autoscaling.k8s.elastic.co
    resources:
      - elasticsearchautoscalers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - cronjobs
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - elasticsearch.k8s.elastic.co
    resources:
      - elasticsearches
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s/finalizers
    verbs:
      - update
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s/status
    verbs:
      - update
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks/finalizers
    verbs:
      - update
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks/status
    verbs:
      - update
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - roles
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - storageclasses
    verbs:
      - get
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis/finalizers
    verbs:
      - update
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis/status
    verbs:
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opkit-manager-role
subjects:
  - kind: ServiceAccount
    name: opkit-controller-manager
    namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-leader-election-role
  namespace: opkit-system
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-leader-election-rolebinding
  namespace: opkit-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: opkit-leader-election-role
subjects:
  - kind: ServiceAccount
    name: opkit-controller-manager
    namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-metrics-auth-role
rules:
  - apiGroups:
      - authentication.k8s.io
    resources:
      - tokenreviews
    verbs:
      - create
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-metrics-auth-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opkit-metrics-auth-role
subjects:
  - kind: ServiceAccount
    name: opkit-controller-manager
    namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-metrics-reader
rules:
  - nonResourceURLs:
      - /metrics
    verbs:
      - get
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-why
  namespace: opkit-system
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-why-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opkit-metrics-reader
subjects:
  - kind: ServiceAccount
    name: opkit-why
    namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-why-role
  namespace: opkit-system
rules:
  - apiGroups:
      - ""
    resources:
      - events
      - pods
    verbs:
      - list
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
    verbs:
      - list
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - pods/portforward
    verbs:
      - create
      - get
  - apiGroups:
      - ""
    resourceNames:
      - opkit-why
    resources:
      - serviceaccounts/token
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-mycustomresource1-admin-role
rules:
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
      - deletecollection
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s/status
    verbs:
      - get
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-mycustomresource1-editor-role
rules:
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s/status
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-mycustomresource1-viewer-role
rules:
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - example.my.domain
    resources:
      - mycustomresource1s/status
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-monitorstack-admin-role
rules:
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
      - deletecollection
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks/status
    verbs:
      - get
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-monitorstack-editor-role
rules:
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks/status
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-monitorstack-viewer-role
rules:
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - monitoring.cillian.website
    resources:
      - monitorstacks/status
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-redis-admin-role
rules:
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
      - deletecollection
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis/status
    verbs:
      - get
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-redis-editor-role
rules:
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis/status
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-redis-viewer-role
rules:
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - testapp.timd.cn
    resources:
      - redis/status
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-guestbook-admin-role
rules:
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
      - deletecollection
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks/status
    verbs:
      - get
      - patch
      - update
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks/scale
    verbs:
      - get
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-guestbook-editor-role
rules:
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks
    verbs:
      - create
      - delete
      - get
      - list
      - watch
      - patch
      - update
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks/status
    verbs:
      - get
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks/scale
    verbs:
      - get
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-guestbook-viewer-role
rules:
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks/status
    verbs:
      - get
  - apiGroups:
      - example.my.domain
    resources:
      - guestbooks/scale
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-webhook-certificate-role
  namespace: opkit-system
rules:
  - apiGroups:
      - ""
    resourceNames:
      - opkit-webhook-certificate
    resources:
      - secrets
    verbs:
      - create
      - get
      - list
      - patch
      - update
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-webhook-certificate-rolebinding
  namespace: opkit-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: opkit-webhook-certificate-role
subjects:
  - kind: ServiceAccount
    name: opkit-controller-manager
    namespace: opkit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-webhook-injector-role
rules:
  - apiGroups:
      - admissionregistration.k8s.io
    resourceNames:
      - opkit-webhooks
    resources:
      - mutatingwebhookconfigurations
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - admissionregistration.k8s.io
    resourceNames:
      - opkit-webhooks
    resources:
      - validatingwebhookconfigurations
    verbs:
      - get
      - list
      - patch
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-webhook-injector-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: opkit-webhook-injector-role
subjects:
  - kind: ServiceAccount
    name: opkit-controller-manager
    namespace: opkit-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: opkit
  name: opkit-webhook
  namespace: opkit-system
spec:
  ports:
    - name: https
      port: 9443
      targetPort: webhook
  selector:
    app.kubernetes.io/name: opkit
    control-plane: controller-manager
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    admissions.enforcer/disabled: "true"
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-webhooks
webhooks:
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /mutate/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Ignore
    matchPolicy: Equivalent
    name: mutate.mycustomresource1s.v1.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    admissions.enforcer/disabled: "true"
  labels:
    app.kubernetes.io/name: opkit
  name: opkit-webhooks
webhooks:
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /validate/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Ignore
    matchPolicy: Equivalent
    name: validate.mycustomresource1s.v1.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /validate/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Ignore
    matchPolicy: Equivalent
    name: validate.monitorstacks.v1.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.elasticsearchRef) && has(object.spec.elasticsearchRef.name) && object.spec.elasticsearchRef.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.elasticsearchRef) && has(oldObject.spec.elasticsearchRef.name) && oldObject.spec.elasticsearchRef.name == object.spec.elasticsearchRef.name) || !(oldObject != null && has(oldObject.spec) && oldObject.spec == object.spec)) && !authorizer.group("elasticsearch.k8s.elastic.co").resource("elasticsearches").namespace(request.namespace).name(object.spec.elasticsearchRef.name).check("patch").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.elasticsearchref.name.needs-patch-elasticsearches.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.nodesets.podtemplate.needs-create-pods.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.volumeClaimTemplates) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.volumeClaimTemplates) && old2.volumeClaimTemplates == v2.volumeClaimTemplates))) && !authorizer.group("").resource("persistentvolumeclaims").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.nodesets.volumeclaimtemplates.needs-create-persistentvolumeclaims.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.auth) ? (has(object.spec.auth.fileRealm) ? (type(object.spec.auth.fileRealm) == list ? object.spec.auth.fileRealm.map(v3, (type(v3) == map && has(v3.secretName) && type(v3.secretName) == string && v3.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.auth) && has(oldObject.spec.auth.fileRealm) && type(oldObject.spec.auth.fileRealm) == list && v3 in oldObject.spec.auth.fileRealm) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v3.secretName + '%' : '')).join('') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.auth.filerealm.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.auth) ? (has(object.spec.auth.fileRealm) ? (type(object.spec.auth.fileRealm) == list ? object.spec.auth.fileRealm.map(v3, (type(v3) == map && has(v3.secretName) && type(v3.secretName) == string && v3.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.auth) && has(oldObject.spec.auth.fileRealm) && type(oldObject.spec.auth.fileRealm) == list && v3 in oldObject.spec.auth.fileRealm) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v3.secretName + '%' : '')).join('') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.auth.filerealm.needs-get-secrets-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.auth) ? (has(object.spec.auth.roles) ? (type(object.spec.auth.roles) == list ? object.spec.auth.roles.map(v3, (type(v3) == map && has(v3.secretName) && type(v3.secretName) == string && v3.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.auth) && has(oldObject.spec.auth.roles) && type(oldObject.spec.auth.roles) == list && v3 in oldObject.spec.auth.roles) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v3.secretName + '%' : '')).join('') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.auth.roles.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.auth) ? (has(object.spec.auth.roles) ? (type(object.spec.auth.roles) == list ? object.spec.auth.roles.map(v3, (type(v3) == map && has(v3.secretName) && type(v3.secretName) == string && v3.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.auth) && has(oldObject.spec.auth.roles) && type(oldObject.spec.auth.roles) == list && v3 in oldObject.spec.auth.roles) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v3.secretName + '%' : '')).join('') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.auth.roles.needs-get-secrets-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.http) && has(object.spec.http.service) && object.spec.http.service != null && object.spec.http.service != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.http) && has(oldObject.spec.http.service) && oldObject.spec.http.service == object.spec.http.service) && !authorizer.group("").resource("services").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.http.service.needs-create-services.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.http) && has(object.spec.http.tls) && type(object.spec.http.tls) == map && has(object.spec.http.tls.certificate) && type(object.spec.http.tls.certificate) == map && has(object.spec.http.tls.certificate.secretName) && type(object.spec.http.tls.certificate.secretName) == string && object.spec.http.tls.certificate.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.http) && has(oldObject.spec.http.tls) && type(oldObject.spec.http.tls) == map && has(oldObject.spec.http.tls.certificate) && oldObject.spec.http.tls.certificate == object.spec.http.tls.certificate) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.http.tls.certificate.secretName).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.http.tls.certificate.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.image.needs-create-pods.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.logs) ? (type(object.spec.monitoring.logs) == map && has(object.spec.monitoring.logs.elasticsearchRefs) ? (type(object.spec.monitoring.logs.elasticsearchRefs) == list ? object.spec.monitoring.logs.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.name) && type(v4.name) == string && v4.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.logs) && type(oldObject.spec.monitoring.logs) == map && has(oldObject.spec.monitoring.logs.elasticsearchRefs) && type(oldObject.spec.monitoring.logs.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.logs.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? (type(v4) == map && \"namespace\" in v4 && type(v4[\"namespace\"]) == string && v4[\"namespace\"] != '' ? v4[\"namespace\"] : request.namespace) + '/' + v4.name + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace((names.all(n, n.startsWith(names[0].split('/')[0] + '/')) ? names[0].split('/')[0] : '')).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && (size(names[i].split('/')) != 2 || !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace(names[i].split('/')[0]).name(names[i].split('/')[1]).check(\"get\").allowed())))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.logs.elasticsearchrefs.needs-get-elasticsearches.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.logs) ? (type(object.spec.monitoring.logs) == map && has(object.spec.monitoring.logs.elasticsearchRefs) ? (type(object.spec.monitoring.logs.elasticsearchRefs) == list ? object.spec.monitoring.logs.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.name) && type(v4.name) == string && v4.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.logs) && type(oldObject.spec.monitoring.logs) == map && has(oldObject.spec.monitoring.logs.elasticsearchRefs) && type(oldObject.spec.monitoring.logs.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.logs.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? (type(v4) == map && \"namespace\" in v4 && type(v4[\"namespace\"]) == string && v4[\"namespace\"] != '' ? v4[\"namespace\"] : request.namespace) + '/' + v4.name + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && (size(names[i].split('/')) != 2 || !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace(names[i].split('/')[0]).name(names[i].split('/')[1]).check(\"get\").allowed())))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.logs.elasticsearchrefs.needs-get-elasticsearches-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.logs) ? (type(object.spec.monitoring.logs) == map && has(object.spec.monitoring.logs.elasticsearchRefs) ? (type(object.spec.monitoring.logs.elasticsearchRefs) == list ? object.spec.monitoring.logs.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.secretName) && type(v4.secretName) == string && v4.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.logs) && type(oldObject.spec.monitoring.logs) == map && has(oldObject.spec.monitoring.logs.elasticsearchRefs) && type(oldObject.spec.monitoring.logs.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.logs.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v4.secretName + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.logs.elasticsearchrefs.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.logs) ? (type(object.spec.monitoring.logs) == map && has(object.spec.monitoring.logs.elasticsearchRefs) ? (type(object.spec.monitoring.logs.elasticsearchRefs) == list ? object.spec.monitoring.logs.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.secretName) && type(v4.secretName) == string && v4.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.logs) && type(oldObject.spec.monitoring.logs) == map && has(oldObject.spec.monitoring.logs.elasticsearchRefs) && type(oldObject.spec.monitoring.logs.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.logs.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v4.secretName + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.logs.elasticsearchrefs.needs-get-secrets-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.metrics) ? (type(object.spec.monitoring.metrics) == map && has(object.spec.monitoring.metrics.elasticsearchRefs) ? (type(object.spec.monitoring.metrics.elasticsearchRefs) == list ? object.spec.monitoring.metrics.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.name) && type(v4.name) == string && v4.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.metrics) && type(oldObject.spec.monitoring.metrics) == map && has(oldObject.spec.monitoring.metrics.elasticsearchRefs) && type(oldObject.spec.monitoring.metrics.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.metrics.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? (type(v4) == map && \"namespace\" in v4 && type(v4[\"namespace\"]) == string && v4[\"namespace\"] != '' ? v4[\"namespace\"] : request.namespace) + '/' + v4.name + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace((names.all(n, n.startsWith(names[0].split('/')[0] + '/')) ? names[0].split('/')[0] : '')).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && (size(names[i].split('/')) != 2 || !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace(names[i].split('/')[0]).name(names[i].split('/')[1]).check(\"get\").allowed())))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.metrics.elasticsearchrefs.needs-get-elasticsearches.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.metrics) ? (type(object.spec.monitoring.metrics) == map && has(object.spec.monitoring.metrics.elasticsearchRefs) ? (type(object.spec.monitoring.metrics.elasticsearchRefs) == list ? object.spec.monitoring.metrics.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.name) && type(v4.name) == string && v4.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.metrics) && type(oldObject.spec.monitoring.metrics) == map && has(oldObject.spec.monitoring.metrics.elasticsearchRefs) && type(oldObject.spec.monitoring.metrics.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.metrics.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? (type(v4) == map && \"namespace\" in v4 && type(v4[\"namespace\"]) == string && v4[\"namespace\"] != '' ? v4[\"namespace\"] : request.namespace) + '/' + v4.name + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && (size(names[i].split('/')) != 2 || !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace(names[i].split('/')[0]).name(names[i].split('/')[1]).check(\"get\").allowed())))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.metrics.elasticsearchrefs.needs-get-elasticsearches-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.metrics) ? (type(object.spec.monitoring.metrics) == map && has(object.spec.monitoring.metrics.elasticsearchRefs) ? (type(object.spec.monitoring.metrics.elasticsearchRefs) == list ? object.spec.monitoring.metrics.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.secretName) && type(v4.secretName) == string && v4.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.metrics) && type(oldObject.spec.monitoring.metrics) == map && has(oldObject.spec.monitoring.metrics.elasticsearchRefs) && type(oldObject.spec.monitoring.metrics.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.metrics.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v4.secretName + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.metrics.elasticsearchrefs.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.monitoring) ? (has(object.spec.monitoring.metrics) ? (type(object.spec.monitoring.metrics) == map && has(object.spec.monitoring.metrics.elasticsearchRefs) ? (type(object.spec.monitoring.metrics.elasticsearchRefs) == list ? object.spec.monitoring.metrics.elasticsearchRefs.map(v4, (type(v4) == map && has(v4.secretName) && type(v4.secretName) == string && v4.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.monitoring) && has(oldObject.spec.monitoring.metrics) && type(oldObject.spec.monitoring.metrics) == map && has(oldObject.spec.monitoring.metrics.elasticsearchRefs) && type(oldObject.spec.monitoring.metrics.elasticsearchRefs) == list && v4 in oldObject.spec.monitoring.metrics.elasticsearchRefs) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v4.secretName + '%' : '')).join('') : '') : '') : '') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.monitoring.metrics.elasticsearchrefs.needs-get-secrets-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.podDisruptionBudget) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.podDisruptionBudget) && oldObject.spec.podDisruptionBudget == object.spec.podDisruptionBudget) && !authorizer.group("policy").resource("poddisruptionbudgets").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.poddisruptionbudget.needs-create-poddisruptionbudgets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.remoteClusters) ? object.spec.remoteClusters.map(v2, (has(v2.elasticsearchRef) ? (type(v2.elasticsearchRef) == map && has(v2.elasticsearchRef.name) && type(v2.elasticsearchRef.name) == string && v2.elasticsearchRef.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.remoteClusters) && v2 in oldObject.spec.remoteClusters) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? (type(v2.elasticsearchRef) == map && \"namespace\" in v2.elasticsearchRef && type(v2.elasticsearchRef[\"namespace\"]) == string && v2.elasticsearchRef[\"namespace\"] != '' ? v2.elasticsearchRef[\"namespace\"] : request.namespace) + '/' + v2.elasticsearchRef.name + '%' : '') : '')).join('') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace((names.all(n, n.startsWith(names[0].split('/')[0] + '/')) ? names[0].split('/')[0] : '')).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && (size(names[i].split('/')) != 2 || !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace(names[i].split('/')[0]).name(names[i].split('/')[1]).check(\"get\").allowed())))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.remoteclusters.elasticsearchref.needs-get-elasticsearches.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.remoteClusters) ? object.spec.remoteClusters.map(v2, (has(v2.elasticsearchRef) ? (type(v2.elasticsearchRef) == map && has(v2.elasticsearchRef.name) && type(v2.elasticsearchRef.name) == string && v2.elasticsearchRef.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.remoteClusters) && v2 in oldObject.spec.remoteClusters) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? (type(v2.elasticsearchRef) == map && \"namespace\" in v2.elasticsearchRef && type(v2.elasticsearchRef[\"namespace\"]) == string && v2.elasticsearchRef[\"namespace\"] != '' ? v2.elasticsearchRef[\"namespace\"] : request.namespace) + '/' + v2.elasticsearchRef.name + '%' : '') : '')).join('') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && (size(names[i].split('/')) != 2 || !authorizer.group(\"elasticsearch.k8s.elastic.co\").resource(\"elasticsearches\").namespace(names[i].split('/')[0]).name(names[i].split('/')[1]).check(\"get\").allowed())))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.remoteclusters.elasticsearchref.needs-get-elasticsearches-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.remoteClusterServer) && has(object.spec.remoteClusterServer.service) && object.spec.remoteClusterServer.service != null && object.spec.remoteClusterServer.service != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.remoteClusterServer) && has(oldObject.spec.remoteClusterServer.service) && oldObject.spec.remoteClusterServer.service == object.spec.remoteClusterServer.service) && !authorizer.group("").resource("services").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.remoteclusterserver.service.needs-create-services.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.secureSettings) ? object.spec.secureSettings.map(v2, (has(v2.secretName) && type(v2.secretName) == string && v2.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.secureSettings) && v2 in oldObject.spec.secureSettings) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v2.secretName + '%' : '')).join('') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.securesettings.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec) ? (has(object.spec.secureSettings) ? object.spec.secureSettings.map(v2, (has(v2.secretName) && type(v2.secretName) == string && v2.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.secureSettings) && v2 in oldObject.spec.secureSettings) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) ? v2.secretName + '%' : '')).join('') : '') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.securesettings.needs-get-secrets-2.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.serviceAccountName) && object.spec.serviceAccountName != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.serviceAccountName) && oldObject.spec.serviceAccountName == object.spec.serviceAccountName) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.serviceaccountname.needs-create-pods.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.transport) && has(object.spec.transport.service) && object.spec.transport.service != null && object.spec.transport.service != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.transport) && has(oldObject.spec.transport.service) && oldObject.spec.transport.service == object.spec.transport.service) && !authorizer.group("").resource("services").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.transport.service.needs-create-services.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.transport) && has(object.spec.transport.tls) && type(object.spec.transport.tls) == map && has(object.spec.transport.tls.certificate) && type(object.spec.transport.tls.certificate) == map && has(object.spec.transport.tls.certificate.secretName) && type(object.spec.transport.tls.certificate.secretName) == string && object.spec.transport.tls.certificate.secretName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.transport) && has(oldObject.spec.transport.tls) && type(oldObject.spec.transport.tls) == map && has(oldObject.spec.transport.tls.certificate) && oldObject.spec.transport.tls.certificate == object.spec.transport.tls.certificate) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.transport.tls.certificate.secretName).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.transport.tls.certificate.needs-get-secrets.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/mycustomresource1s.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.transport) && has(object.spec.transport.tls) && type(object.spec.transport.tls) == map && has(object.spec.transport.tls.certificateAuthorities) && type(object.spec.transport.tls.certificateAuthorities) == map && has(object.spec.transport.tls.certificateAuthorities.configMapName) && type(object.spec.transport.tls.certificateAuthorities.configMapName) == string && object.spec.transport.tls.certificateAuthorities.configMapName != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.transport) && has(oldObject.spec.transport.tls) && type(oldObject.spec.transport.tls) == map && has(oldObject.spec.transport.tls.certificateAuthorities) && oldObject.spec.transport.tls.certificateAuthorities == object.spec.transport.tls.certificateAuthorities) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.config) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.config) && old2.config == v2.config))) || has(object.spec.nodeSets) && object.spec.nodeSets.exists(v2, has(v2.podTemplate) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.nodeSets) && oldObject.spec.nodeSets.exists(old2, old2.name == v2.name && has(old2.podTemplate) && old2.podTemplate == v2.podTemplate))) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image)) && !authorizer.group("").resource("configmaps").namespace(request.namespace).name(object.spec.transport.tls.certificateAuthorities.configMapName).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.transport.tls.certificateauthorities.needs-get-configmaps.v1.mycustomresource1s.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - mycustomresource1s
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.image.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.tag.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.nodeSelector) && object.spec.prometheus.nodeSelector.exists(key, !(key in [])) && !(oldObject != null && has(oldObject.spec.prometheus.nodeSelector) && oldObject.spec.prometheus.nodeSelector == object.spec.prometheus.nodeSelector) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.nodeselector.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.tolerations) && object.spec.prometheus.tolerations.exists(v3, !(oldObject != null && has(oldObject.spec.prometheus.tolerations) && v3 in oldObject.spec.prometheus.tolerations)) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.tolerations.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.affinity) && object.spec.prometheus.affinity.exists(key, !(key in [])) && !(oldObject != null && has(oldObject.spec.prometheus.affinity) && oldObject.spec.prometheus.affinity == object.spec.prometheus.affinity) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.affinity.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.priorityClassName) && object.spec.prometheus.priorityClassName != '' && !(oldObject != null && has(oldObject.spec.prometheus.priorityClassName) && oldObject.spec.prometheus.priorityClassName == object.spec.prometheus.priorityClassName) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.priorityclassname.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.podannotations.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.imagePullSecrets) ? object.spec.prometheus.imagePullSecrets.map(v3, (has(v3.name) ? (v3.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.imagePullSecrets) && v3 in oldObject.spec.prometheus.imagePullSecrets) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config)) ? v3.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.imagepullsecrets.name.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.imagePullSecrets) ? object.spec.prometheus.imagePullSecrets.map(v3, (has(v3.name) ? (v3.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.imagePullSecrets) && v3 in oldObject.spec.prometheus.imagePullSecrets) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config)) ? v3.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.imagepullsecrets.name.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.backup) && has(object.spec.prometheus.backup.secretRef) && has(object.spec.prometheus.backup.secretRef.name) && object.spec.prometheus.backup.secretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.backup) && has(oldObject.spec.prometheus.backup.secretRef) && has(oldObject.spec.prometheus.backup.secretRef.name) && oldObject.spec.prometheus.backup.secretRef.name == object.spec.prometheus.backup.secretRef.name) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.backup.repository) && object.spec.prometheus.backup.repository != '' && !(oldObject != null && has(oldObject.spec.prometheus.backup) && has(oldObject.spec.prometheus.backup.repository) && oldObject.spec.prometheus.backup.repository == object.spec.prometheus.backup.repository) || has(object.spec.prometheus.backup.image) && object.spec.prometheus.backup.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.backup) && has(oldObject.spec.prometheus.backup.image) && oldObject.spec.prometheus.backup.image == object.spec.prometheus.backup.image) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.prometheus.backup.secretRef.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.backup.secretref.name.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.backup) && has(object.spec.prometheus.backup.image) && object.spec.prometheus.backup.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.backup) && has(oldObject.spec.prometheus.backup.image) && oldObject.spec.prometheus.backup.image == object.spec.prometheus.backup.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.backup.image.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.restoreFrom) && has(object.spec.prometheus.restoreFrom.secretRef) && has(object.spec.prometheus.restoreFrom.secretRef.name) && object.spec.prometheus.restoreFrom.secretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && has(oldObject.spec.prometheus.restoreFrom.secretRef) && has(oldObject.spec.prometheus.restoreFrom.secretRef.name) && oldObject.spec.prometheus.restoreFrom.secretRef.name == object.spec.prometheus.restoreFrom.secretRef.name) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.backup) && has(object.spec.prometheus.backup.repository) && object.spec.prometheus.backup.repository != '' && !(oldObject != null && has(oldObject.spec.prometheus.backup) && has(oldObject.spec.prometheus.backup.repository) && oldObject.spec.prometheus.backup.repository == object.spec.prometheus.backup.repository) || has(object.spec.prometheus.backup) && has(object.spec.prometheus.backup.image) && object.spec.prometheus.backup.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.backup) && has(oldObject.spec.prometheus.backup.image) && oldObject.spec.prometheus.backup.image == object.spec.prometheus.backup.image) || !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.prometheus.restoreFrom.secretRef.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.restorefrom.secretref.name.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.restoreFrom) && has(object.spec.prometheus.restoreFrom.image) && object.spec.prometheus.restoreFrom.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && has(oldObject.spec.prometheus.restoreFrom.image) && oldObject.spec.prometheus.restoreFrom.image == object.spec.prometheus.restoreFrom.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.restorefrom.image.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.config.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.remoteWrite) ? object.spec.prometheus.remoteWrite.map(v3, (has(v3.basicAuth) ? (has(v3.basicAuth.passwordSecretRef) ? (has(v3.basicAuth.passwordSecretRef.name) && v3.basicAuth.passwordSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite)) ? v3.basicAuth.passwordSecretRef.name + '%' : '') : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.remotewrite.basicauth.passwordsecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.remoteWrite) ? object.spec.prometheus.remoteWrite.map(v3, (has(v3.basicAuth) ? (has(v3.basicAuth.passwordSecretRef) ? (has(v3.basicAuth.passwordSecretRef.name) && v3.basicAuth.passwordSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite)) ? v3.basicAuth.passwordSecretRef.name + '%' : '') : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.remotewrite.basicauth.passwordsecretref.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.remoteWrite) ? object.spec.prometheus.remoteWrite.map(v3, (has(v3.bearerTokenSecretRef) ? (has(v3.bearerTokenSecretRef.name) && v3.bearerTokenSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite)) ? v3.bearerTokenSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.remotewrite.bearertokensecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.remoteWrite) ? object.spec.prometheus.remoteWrite.map(v3, (has(v3.bearerTokenSecretRef) ? (has(v3.bearerTokenSecretRef.name) && v3.bearerTokenSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite)) ? v3.bearerTokenSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.remotewrite.bearertokensecretref.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.remoteWrite) ? object.spec.prometheus.remoteWrite.map(v3, (has(v3.caSecretRef) ? (has(v3.caSecretRef.name) && v3.caSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite)) ? v3.caSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.remotewrite.casecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.remoteWrite) ? object.spec.prometheus.remoteWrite.map(v3, (has(v3.caSecretRef) ? (has(v3.caSecretRef.name) && v3.caSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.remoteWrite) && v3 in oldObject.spec.prometheus.remoteWrite)) ? v3.caSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.remotewrite.casecretref.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.alertmanagers) ? object.spec.prometheus.alertmanagers.map(v3, (has(v3.basicAuth) ? (has(v3.basicAuth.passwordSecretRef) ? (has(v3.basicAuth.passwordSecretRef.name) && v3.basicAuth.passwordSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers)) ? v3.basicAuth.passwordSecretRef.name + '%' : '') : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.alertmanagers.basicauth.passwordsecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.alertmanagers) ? object.spec.prometheus.alertmanagers.map(v3, (has(v3.basicAuth) ? (has(v3.basicAuth.passwordSecretRef) ? (has(v3.basicAuth.passwordSecretRef.name) && v3.basicAuth.passwordSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers)) ? v3.basicAuth.passwordSecretRef.name + '%' : '') : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.alertmanagers.basicauth.passwordsecretref.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.alertmanagers) ? object.spec.prometheus.alertmanagers.map(v3, (has(v3.bearerTokenSecretRef) ? (has(v3.bearerTokenSecretRef.name) && v3.bearerTokenSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers)) ? v3.bearerTokenSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.alertmanagers.bearertokensecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.alertmanagers) ? object.spec.prometheus.alertmanagers.map(v3, (has(v3.bearerTokenSecretRef) ? (has(v3.bearerTokenSecretRef.name) && v3.bearerTokenSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers)) ? v3.bearerTokenSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.alertmanagers.bearertokensecretref.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.alertmanagers) ? object.spec.prometheus.alertmanagers.map(v3, (has(v3.caSecretRef) ? (has(v3.caSecretRef.name) && v3.caSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers)) ? v3.caSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.alertmanagers.casecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.prometheus.alertmanagers) ? object.spec.prometheus.alertmanagers.map(v3, (has(v3.caSecretRef) ? (has(v3.caSecretRef.name) && v3.caSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers) || has(object.spec.prometheus.image) && object.spec.prometheus.image != '' && !(oldObject != null && has(oldObject.spec.prometheus.image) && oldObject.spec.prometheus.image == object.spec.prometheus.image) || has(object.spec.prometheus.tag) && object.spec.prometheus.tag != '' && !(oldObject != null && has(oldObject.spec.prometheus.tag) && oldObject.spec.prometheus.tag == object.spec.prometheus.tag) || has(object.spec.prometheus.podAnnotations) && !(oldObject != null && has(oldObject.spec.prometheus.podAnnotations) && oldObject.spec.prometheus.podAnnotations == object.spec.prometheus.podAnnotations) || has(object.spec.prometheus.restoreFrom) && !(oldObject != null && has(oldObject.spec.prometheus.restoreFrom) && oldObject.spec.prometheus.restoreFrom == object.spec.prometheus.restoreFrom) || has(object.spec.prometheus.config) && object.spec.prometheus.config != '' && !(oldObject != null && has(oldObject.spec.prometheus.config) && oldObject.spec.prometheus.config == object.spec.prometheus.config) || has(v3.url) && v3.url != '' && !(oldObject != null && has(oldObject.spec.prometheus.alertmanagers) && v3 in oldObject.spec.prometheus.alertmanagers)) ? v3.caSecretRef.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.prometheus.alertmanagers.casecretref.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.image) && object.spec.grafana.image != '' && !(oldObject != null && has(oldObject.spec.grafana.image) && oldObject.spec.grafana.image == object.spec.grafana.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.image.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.tag) && object.spec.grafana.tag != '' && !(oldObject != null && has(oldObject.spec.grafana.tag) && oldObject.spec.grafana.tag == object.spec.grafana.tag) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.tag.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.nodeSelector) && object.spec.grafana.nodeSelector.exists(key, !(key in [])) && !(oldObject != null && has(oldObject.spec.grafana.nodeSelector) && oldObject.spec.grafana.nodeSelector == object.spec.grafana.nodeSelector) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.nodeselector.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.tolerations) && object.spec.grafana.tolerations.exists(v3, !(oldObject != null && has(oldObject.spec.grafana.tolerations) && v3 in oldObject.spec.grafana.tolerations)) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.tolerations.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.affinity) && object.spec.grafana.affinity.exists(key, !(key in [])) && !(oldObject != null && has(oldObject.spec.grafana.affinity) && oldObject.spec.grafana.affinity == object.spec.grafana.affinity) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.affinity.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.priorityClassName) && object.spec.grafana.priorityClassName != '' && !(oldObject != null && has(oldObject.spec.grafana.priorityClassName) && oldObject.spec.grafana.priorityClassName == object.spec.grafana.priorityClassName) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.priorityclassname.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.podAnnotations) && !(oldObject != null && has(oldObject.spec.grafana.podAnnotations) && oldObject.spec.grafana.podAnnotations == object.spec.grafana.podAnnotations) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.podannotations.needs-create-pods.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.grafana.imagePullSecrets) ? object.spec.grafana.imagePullSecrets.map(v3, (has(v3.name) ? (v3.name != '' && (!(oldObject != null && has(oldObject.spec.grafana.imagePullSecrets) && v3 in oldObject.spec.grafana.imagePullSecrets) || has(object.spec.grafana.image) && object.spec.grafana.image != '' && !(oldObject != null && has(oldObject.spec.grafana.image) && oldObject.spec.grafana.image == object.spec.grafana.image) || has(object.spec.grafana.tag) && object.spec.grafana.tag != '' && !(oldObject != null && has(oldObject.spec.grafana.tag) && oldObject.spec.grafana.tag == object.spec.grafana.tag) || has(object.spec.grafana.podAnnotations) && !(oldObject != null && has(oldObject.spec.grafana.podAnnotations) && oldObject.spec.grafana.podAnnotations == object.spec.grafana.podAnnotations)) ? v3.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.imagepullsecrets.name.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.grafana.imagePullSecrets) ? object.spec.grafana.imagePullSecrets.map(v3, (has(v3.name) ? (v3.name != '' && (!(oldObject != null && has(oldObject.spec.grafana.imagePullSecrets) && v3 in oldObject.spec.grafana.imagePullSecrets) || has(object.spec.grafana.image) && object.spec.grafana.image != '' && !(oldObject != null && has(oldObject.spec.grafana.image) && oldObject.spec.grafana.image == object.spec.grafana.image) || has(object.spec.grafana.tag) && object.spec.grafana.tag != '' && !(oldObject != null && has(oldObject.spec.grafana.tag) && oldObject.spec.grafana.tag == object.spec.grafana.tag) || has(object.spec.grafana.podAnnotations) && !(oldObject != null && has(oldObject.spec.grafana.podAnnotations) && oldObject.spec.grafana.podAnnotations == object.spec.grafana.podAnnotations)) ? v3.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.imagepullsecrets.name.needs-get-secrets-2.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/monitorstacks.monitoring.cillian.website
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.grafana.adminPasswordSecretRef) && has(object.spec.grafana.adminPasswordSecretRef.name) && object.spec.grafana.adminPasswordSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.grafana.adminPasswordSecretRef) && oldObject.spec.grafana.adminPasswordSecretRef == object.spec.grafana.adminPasswordSecretRef) || has(object.spec.grafana.image) && object.spec.grafana.image != '' && !(oldObject != null && has(oldObject.spec.grafana.image) && oldObject.spec.grafana.image == object.spec.grafana.image) || has(object.spec.grafana.tag) && object.spec.grafana.tag != '' && !(oldObject != null && has(oldObject.spec.grafana.tag) && oldObject.spec.grafana.tag == object.spec.grafana.tag) || has(object.spec.grafana.podAnnotations) && !(oldObject != null && has(oldObject.spec.grafana.podAnnotations) && oldObject.spec.grafana.podAnnotations == object.spec.grafana.podAnnotations)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.grafana.adminPasswordSecretRef.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.grafana.adminpasswordsecretref.needs-get-secrets.v1.monitorstacks.monitoring.cillian.website
    rules:
      - apiGroups:
          - monitoring.cillian.website
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - monitorstacks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.passwordSecretRef) && has(object.spec.passwordSecretRef.name) && object.spec.passwordSecretRef.name != '' && (!(oldObject != null && has(oldObject.spec.passwordSecretRef) && oldObject.spec.passwordSecretRef == object.spec.passwordSecretRef) || has(object.spec.backup) && has(object.spec.backup.image) && object.spec.backup.image != '' && !(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.image) && oldObject.spec.backup.image == object.spec.backup.image) || has(object.spec.restoreFrom) && !(oldObject != null && has(oldObject.spec.restoreFrom) && oldObject.spec.restoreFrom == object.spec.restoreFrom) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) || has(object.spec.tag) && object.spec.tag != '' && !(oldObject != null && has(oldObject.spec.tag) && oldObject.spec.tag == object.spec.tag) || has(object.spec.podAnnotations) && !(oldObject != null && has(oldObject.spec.podAnnotations) && oldObject.spec.podAnnotations == object.spec.podAnnotations)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.passwordSecretRef.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.passwordsecretref.needs-get-secrets.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.backup) && has(object.spec.backup.secretRef) && has(object.spec.backup.secretRef.name) && object.spec.backup.secretRef.name != '' && (!(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.secretRef) && has(oldObject.spec.backup.secretRef.name) && oldObject.spec.backup.secretRef.name == object.spec.backup.secretRef.name) || has(object.spec.backup.repository) && object.spec.backup.repository != '' && !(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.repository) && oldObject.spec.backup.repository == object.spec.backup.repository) || has(object.spec.backup.image) && object.spec.backup.image != '' && !(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.image) && oldObject.spec.backup.image == object.spec.backup.image) || has(object.spec.restoreFrom) && !(oldObject != null && has(oldObject.spec.restoreFrom) && oldObject.spec.restoreFrom == object.spec.restoreFrom) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) || has(object.spec.tag) && object.spec.tag != '' && !(oldObject != null && has(oldObject.spec.tag) && oldObject.spec.tag == object.spec.tag) || has(object.spec.podAnnotations) && !(oldObject != null && has(oldObject.spec.podAnnotations) && oldObject.spec.podAnnotations == object.spec.podAnnotations)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.backup.secretRef.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.backup.secretref.name.needs-get-secrets.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.backup) && has(object.spec.backup.image) && object.spec.backup.image != '' && !(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.image) && oldObject.spec.backup.image == object.spec.backup.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.backup.image.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.restoreFrom) && has(object.spec.restoreFrom.secretRef) && has(object.spec.restoreFrom.secretRef.name) && object.spec.restoreFrom.secretRef.name != '' && (!(oldObject != null && has(oldObject.spec.restoreFrom) && has(oldObject.spec.restoreFrom.secretRef) && has(oldObject.spec.restoreFrom.secretRef.name) && oldObject.spec.restoreFrom.secretRef.name == object.spec.restoreFrom.secretRef.name) || has(object.spec.backup) && has(object.spec.backup.repository) && object.spec.backup.repository != '' && !(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.repository) && oldObject.spec.backup.repository == object.spec.backup.repository) || has(object.spec.backup) && has(object.spec.backup.image) && object.spec.backup.image != '' && !(oldObject != null && has(oldObject.spec.backup) && has(oldObject.spec.backup.image) && oldObject.spec.backup.image == object.spec.backup.image) || !(oldObject != null && has(oldObject.spec.restoreFrom) && oldObject.spec.restoreFrom == object.spec.restoreFrom) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) || has(object.spec.tag) && object.spec.tag != '' && !(oldObject != null && has(oldObject.spec.tag) && oldObject.spec.tag == object.spec.tag) || has(object.spec.podAnnotations) && !(oldObject != null && has(oldObject.spec.podAnnotations) && oldObject.spec.podAnnotations == object.spec.podAnnotations)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.restoreFrom.secretRef.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.restorefrom.secretref.name.needs-get-secrets.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.restoreFrom) && has(object.spec.restoreFrom.image) && object.spec.restoreFrom.image != '' && !(oldObject != null && has(oldObject.spec.restoreFrom) && has(oldObject.spec.restoreFrom.image) && oldObject.spec.restoreFrom.image == object.spec.restoreFrom.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.restorefrom.image.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.image.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.tag) && object.spec.tag != '' && !(oldObject != null && has(oldObject.spec.tag) && oldObject.spec.tag == object.spec.tag) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.tag.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.nodeSelector) && object.spec.nodeSelector.exists(key, !(key in [])) && !(oldObject != null && has(oldObject.spec.nodeSelector) && oldObject.spec.nodeSelector == object.spec.nodeSelector) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.nodeselector.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.tolerations) && object.spec.tolerations.exists(v2, !(oldObject != null && has(oldObject.spec.tolerations) && v2 in oldObject.spec.tolerations)) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.tolerations.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.affinity) && object.spec.affinity.exists(key, !(key in [])) && !(oldObject != null && has(oldObject.spec.affinity) && oldObject.spec.affinity == object.spec.affinity) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.affinity.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.priorityClassName) && object.spec.priorityClassName != '' && !(oldObject != null && has(oldObject.spec.priorityClassName) && oldObject.spec.priorityClassName == object.spec.priorityClassName) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.priorityclassname.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec.podAnnotations) && !(oldObject != null && has(oldObject.spec.podAnnotations) && oldObject.spec.podAnnotations == object.spec.podAnnotations) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.podannotations.needs-create-pods.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.imagePullSecrets) ? object.spec.imagePullSecrets.map(v2, (has(v2.name) ? (v2.name != '' && (!(oldObject != null && has(oldObject.spec.imagePullSecrets) && v2 in oldObject.spec.imagePullSecrets) || has(object.spec.restoreFrom) && !(oldObject != null && has(oldObject.spec.restoreFrom) && oldObject.spec.restoreFrom == object.spec.restoreFrom) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) || has(object.spec.tag) && object.spec.tag != '' && !(oldObject != null && has(oldObject.spec.tag) && oldObject.spec.tag == object.spec.tag) || has(object.spec.podAnnotations) && !(oldObject != null && has(oldObject.spec.podAnnotations) && oldObject.spec.podAnnotations == object.spec.podAnnotations)) ? v2.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).check(\"get\").allowed() : [0, 1].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.imagepullsecrets.name.needs-get-secrets.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/redis.testapp.timd.cn
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: "request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && [(has(object.spec.imagePullSecrets) ? object.spec.imagePullSecrets.map(v2, (has(v2.name) ? (v2.name != '' && (!(oldObject != null && has(oldObject.spec.imagePullSecrets) && v2 in oldObject.spec.imagePullSecrets) || has(object.spec.restoreFrom) && !(oldObject != null && has(oldObject.spec.restoreFrom) && oldObject.spec.restoreFrom == object.spec.restoreFrom) || has(object.spec.image) && object.spec.image != '' && !(oldObject != null && has(oldObject.spec.image) && oldObject.spec.image == object.spec.image) || has(object.spec.tag) && object.spec.tag != '' && !(oldObject != null && has(oldObject.spec.tag) && oldObject.spec.tag == object.spec.tag) || has(object.spec.podAnnotations) && !(oldObject != null && has(oldObject.spec.podAnnotations) && oldObject.spec.podAnnotations == object.spec.podAnnotations)) ? v2.name + '%' : '') : '')).join('') : '').split('%').filter(n, n != '')].map(l, size(l) > 32 ? l : [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i])).exists(names, size(names) > 4 ? false : [2, 3].exists(i, i < size(names) && !authorizer.group(\"\").resource(\"secrets\").namespace(request.namespace).name(names[i]).check(\"get\").allowed()))"
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.imagepullsecrets.name.needs-get-secrets-2.v1.redis.testapp.timd.cn
    rules:
      - apiGroups:
          - testapp.timd.cn
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - redis
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/guestbooks.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.storage.password) && has(object.spec.storage.password.name) && object.spec.storage.password.name != '' && (!(oldObject != null && has(oldObject.spec) && has(oldObject.spec.storage.password) && oldObject.spec.storage.password == object.spec.storage.password) || has(object.spec.storage.host) && object.spec.storage.host != '' && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.storage.host) && oldObject.spec.storage.host == object.spec.storage.host) || has(object.spec.banner) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.banner) && oldObject.spec.banner == object.spec.banner)) && !authorizer.group("").resource("secrets").namespace(request.namespace).name(object.spec.storage.password.name).check("get").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.storage.password.needs-get-secrets.v1.guestbooks.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - guestbooks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/guestbooks.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.tolerations) && object.spec.tolerations.exists(v2, !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.tolerations) && v2 in oldObject.spec.tolerations)) && !authorizer.group("").resource("pods").namespace(request.namespace).check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.tolerations.needs-create-pods.v1.guestbooks.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - guestbooks
        scope: Namespaced
    sideEffects: None
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: opkit-webhook
        namespace: opkit-system
        path: /authorize/v1/guestbooks.example.my.domain
        port: 9443
    failurePolicy: Fail
    matchConditions:
      - expression: request.userInfo.username != 'system:serviceaccount:opkit-system:opkit-controller-manager' && (oldObject == null || object.spec != oldObject.spec) && has(object.spec) && has(object.spec.banner) && !(oldObject != null && has(oldObject.spec) && has(oldObject.spec.banner) && oldObject.spec.banner == object.spec.banner) && !authorizer.group("*").resource("*").check("create").allowed()
        name: writer-may-lack-right
    matchPolicy: Equivalent
    name: spec.banner.needs-create.v1.guestbooks.example.my.domain
    rules:
      - apiGroups:
          - example.my.domain
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - guestbooks
        scope: Namespaced
    sideEffects: None
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: opkit
    control-plane: controller-manager
  name: opkit-controller-manager
  namespace: opkit-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: opkit
      control-plane: controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: opkit
        control-plane: controller-manager
    spec:
      containers:
        - args:
            - --leader-elect
            - --metrics-bind-address=:8443
            - --health-probe-bind-address=:8081
            - --webhook-bind-address=:9443
          image: opkit:0.2.0
          lifecycle:
            preStop:
              httpGet:
                path: /drain
                port: 9443
                scheme: HTTPS
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          name: manager
          ports:
            - containerPort: 8443
              name: metrics
            - containerPort: 8081
              name: health
            - containerPort: 9443
              name: webhook
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: opkit-controller-manager
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: metrics
    app.kubernetes.io/name: opkit
    control-plane: controller-manager
  name: opkit-metrics
  namespace: opkit-system
spec:
  ports:
    - name: https
      port: 8443
      targetPort: metrics
  selector:
    app.kubernetes.io/name: opkit
    control-plane: controller-manager
