// Written by npm run import. Do not edit.

export type Elasticsearch = {
  spec?: {
    auth?: {
      disableElasticUser?: boolean;
      fileRealm?: ({
        secretName?: string;
      })[];
      roles?: ({
        secretName?: string;
      })[];
    };
    http?: {
      service?: {
        metadata?: {
          annotations?: { [key: string]: string };
          finalizers?: (string)[];
          labels?: { [key: string]: string };
          name?: string;
          namespace?: string;
        };
        spec?: {
          allocateLoadBalancerNodePorts?: boolean;
          clusterIP?: string;
          clusterIPs?: (string)[];
          externalIPs?: (string)[];
          externalName?: string;
          externalTrafficPolicy?: string;
          healthCheckNodePort?: number;
          internalTrafficPolicy?: string;
          ipFamilies?: (string)[];
          ipFamilyPolicy?: string;
          loadBalancerClass?: string;
          loadBalancerIP?: string;
          loadBalancerSourceRanges?: (string)[];
          ports?: ({
            appProtocol?: string;
            name?: string;
            nodePort?: number;
            port: number;
            protocol?: string;
            targetPort?: number | string;
          })[];
          publishNotReadyAddresses?: boolean;
          selector?: { [key: string]: string };
          sessionAffinity?: string;
          sessionAffinityConfig?: {
            clientIP?: {
              timeoutSeconds?: number;
            };
          };
          trafficDistribution?: string;
          type?: string;
        };
      };
      tls?: {
        certificate?: {
          secretName?: string;
        };
        client?: {
          authentication?: boolean;
        };
        selfSignedCertificate?: {
          disabled?: boolean;
          subjectAltNames?: ({
            dns?: string;
            ip?: string;
          })[];
        };
      };
    };
    image?: string;
    monitoring?: {
      logs?: {
        elasticsearchRefs?: ({
          name?: string;
          namespace?: string;
          secretName?: string;
          serviceName?: string;
        })[];
      };
      metrics?: {
        elasticsearchRefs?: ({
          name?: string;
          namespace?: string;
          secretName?: string;
          serviceName?: string;
        })[];
      };
    };
    nodeSets: ({
      config?: { [key: string]: unknown };
      count?: number;
      name: string;
      podTemplate?: { [key: string]: unknown };
      resources?: {
        limits?: {
          cpu?: number | string;
          memory?: number | string;
        };
        requests?: {
          cpu?: number | string;
          memory?: number | string;
        };
      };
      volumeClaimTemplates?: ({
        apiVersion?: string;
        kind?: string;
        metadata?: {
          annotations?: { [key: string]: string };
          finalizers?: (string)[];
          labels?: { [key: string]: string };
          name?: string;
          namespace?: string;
        };
        spec?: {
          accessModes?: (string)[];
          dataSource?: {
            apiGroup?: string;
            kind: string;
            name: string;
          };
          dataSourceRef?: {
            apiGroup?: string;
            kind: string;
            name: string;
            namespace?: string;
          };
          resources?: {
            limits?: { [key: string]: number | string };
            requests?: { [key: string]: number | string };
          };
          selector?: {
            matchExpressions?: ({
              key: string;
              operator: string;
              values?: (string)[];
            })[];
            matchLabels?: { [key: string]: string };
          };
          storageClassName?: string;
          volumeAttributesClassName?: string;
          volumeMode?: string;
          volumeName?: string;
        };
      })[];
      zoneAwareness?: {
        topologyKey?: string;
        zones?: (string)[];
      };
    })[];
    podDisruptionBudget?: {
      metadata?: {
        annotations?: { [key: string]: string };
        finalizers?: (string)[];
        labels?: { [key: string]: string };
        name?: string;
        namespace?: string;
      };
      spec?: {
        maxUnavailable?: number | string;
        minAvailable?: number | string;
        selector?: {
          matchExpressions?: ({
            key: string;
            operator: string;
            values?: (string)[];
          })[];
          matchLabels?: { [key: string]: string };
        };
        unhealthyPodEvictionPolicy?: string;
      };
    };
    remoteClusterServer?: {
      enabled?: boolean;
      service?: {
        metadata?: {
          annotations?: { [key: string]: string };
          finalizers?: (string)[];
          labels?: { [key: string]: string };
          name?: string;
          namespace?: string;
        };
        spec?: {
          allocateLoadBalancerNodePorts?: boolean;
          clusterIP?: string;
          clusterIPs?: (string)[];
          externalIPs?: (string)[];
          externalName?: string;
          externalTrafficPolicy?: string;
          healthCheckNodePort?: number;
          internalTrafficPolicy?: string;
          ipFamilies?: (string)[];
          ipFamilyPolicy?: string;
          loadBalancerClass?: string;
          loadBalancerIP?: string;
          loadBalancerSourceRanges?: (string)[];
          ports?: ({
            appProtocol?: string;
            name?: string;
            nodePort?: number;
            port: number;
            protocol?: string;
            targetPort?: number | string;
          })[];
          publishNotReadyAddresses?: boolean;
          selector?: { [key: string]: string };
          sessionAffinity?: string;
          sessionAffinityConfig?: {
            clientIP?: {
              timeoutSeconds?: number;
            };
          };
          trafficDistribution?: string;
          type?: string;
        };
      };
    };
    remoteClusters?: ({
      apiKey?: {
        access: {
          replication?: {
            names: (string)[];
          };
          search?: {
            allow_restricted_indices?: boolean;
            field_security?: {
              except: (string)[];
              grant: (string)[];
            };
            names: (string)[];
            query?: { [key: string]: unknown };
          };
        };
      };
      elasticsearchRef?: {
        name?: string;
        namespace?: string;
        serviceName?: string;
      };
      name: string;
    })[];
    revisionHistoryLimit?: number;
    secureSettings?: ({
      entries?: ({
        key: string;
        path?: string;
      })[];
      secretName: string;
    })[];
    serviceAccountName?: string;
    transport?: {
      service?: {
        metadata?: {
          annotations?: { [key: string]: string };
          finalizers?: (string)[];
          labels?: { [key: string]: string };
          name?: string;
          namespace?: string;
        };
        spec?: {
          allocateLoadBalancerNodePorts?: boolean;
          clusterIP?: string;
          clusterIPs?: (string)[];
          externalIPs?: (string)[];
          externalName?: string;
          externalTrafficPolicy?: string;
          healthCheckNodePort?: number;
          internalTrafficPolicy?: string;
          ipFamilies?: (string)[];
          ipFamilyPolicy?: string;
          loadBalancerClass?: string;
          loadBalancerIP?: string;
          loadBalancerSourceRanges?: (string)[];
          ports?: ({
            appProtocol?: string;
            name?: string;
            nodePort?: number;
            port: number;
            protocol?: string;
            targetPort?: number | string;
          })[];
          publishNotReadyAddresses?: boolean;
          selector?: { [key: string]: string };
          sessionAffinity?: string;
          sessionAffinityConfig?: {
            clientIP?: {
              timeoutSeconds?: number;
            };
          };
          trafficDistribution?: string;
          type?: string;
        };
      };
      tls?: {
        certificate?: {
          secretName?: string;
        };
        certificateAuthorities?: {
          configMapName?: string;
        };
        otherNameSuffix?: string;
        selfSignedCertificates?: {
          disabled?: boolean;
        };
        subjectAltNames?: ({
          dns?: string;
          ip?: string;
        })[];
      };
    };
    updateStrategy?: {
      changeBudget?: {
        maxSurge?: number;
        maxUnavailable?: number;
      };
    };
    version: string;
    volumeClaimDeletePolicy?: "DeleteOnScaledownOnly" | "DeleteOnScaledownAndClusterDeletion";
  };
  status?: {
    availableNodes?: number;
    conditions?: ({
      lastTransitionTime?: string;
      message?: string;
      status: string;
      type: string;
    })[];
    health?: string;
    inProgressOperations?: {
      downscale: {
        lastUpdatedTime?: string;
        nodes?: ({
          explanation?: string;
          name: string;
          shutdownStatus: string;
        })[];
        stalled?: boolean;
      };
      upgrade: {
        lastUpdatedTime?: string;
        nodes?: ({
          message?: string;
          name: string;
          predicate?: string;
          status: string;
        })[];
      };
      upscale: {
        lastUpdatedTime?: string;
        nodes?: ({
          message?: string;
          name: string;
          status: string;
        })[];
      };
    };
    monitoringAssociationStatus?: { [key: string]: string };
    observedGeneration?: number;
    phase?: string;
    version?: string;
  };
};

export type ElasticsearchAutoscaler = {
  spec?: {
    elasticsearchRef: {
      name?: string;
    };
    policies: ({
      deciders?: { [key: string]: { [key: string]: string } };
      name?: string;
      resources: {
        cpu?: {
          max: number | string;
          min: number | string;
          requestsToLimitsRatio?: number | string;
        };
        memory?: {
          max: number | string;
          min: number | string;
          requestsToLimitsRatio?: number | string;
        };
        nodeCount: {
          max: number;
          min: number;
        };
        storage?: {
          max: number | string;
          min: number | string;
          requestsToLimitsRatio?: number | string;
        };
      };
      roles?: (string)[];
    })[];
    pollingPeriod?: string;
  };
  status?: {
    conditions?: ({
      lastTransitionTime?: string;
      message?: string;
      status: string;
      type: string;
    })[];
    observedGeneration?: number;
    policies?: ({
      lastModificationTime?: string;
      name: string;
      nodeSets?: ({
        name: string;
        nodeCount: number;
      })[];
      resources?: {
        limits?: { [key: string]: number | string };
        requests?: { [key: string]: number | string };
      };
      state?: ({
        messages: (string)[];
        type: string;
      })[];
    })[];
  };
};
