// The fields of Kubernetes 1.34 that kubernetes-types lacks. Written by scripts/built-in-types.ts. Do not edit.
import type * as metaV1 from 'kubernetes-types/meta/v1.js';

import type {} from 'kubernetes-types/admissionregistration/v1.js';
declare module 'kubernetes-types/admissionregistration/v1.js' {
  interface NamedRuleWithOperations {
    resources?: Array<string>;
    scope?: string;
  }
  interface RuleWithOperations {
    resources?: Array<string>;
    scope?: string;
  }
}

import type {} from 'kubernetes-types/apps/v1.js';
declare module 'kubernetes-types/apps/v1.js' {
  interface DeploymentStatus {
    terminatingReplicas?: number;
  }
  interface ReplicaSetStatus {
    terminatingReplicas?: number;
  }
}

import type {} from 'kubernetes-types/authorization/v1.js';
declare module 'kubernetes-types/authorization/v1.js' {
  interface FieldSelectorAttributes {
    rawSelector?: string;
    requirements?: Array<metaV1.FieldSelectorRequirement>;
  }
  interface LabelSelectorAttributes {
    rawSelector?: string;
    requirements?: Array<metaV1.LabelSelectorRequirement>;
  }
  interface ResourceAttributes {
    fieldSelector?: FieldSelectorAttributes;
    labelSelector?: LabelSelectorAttributes;
  }
  interface ResourceRule {
    resources?: Array<string>;
    verbs?: Array<string>;
  }
}

import type {} from 'kubernetes-types/autoscaling/v2.js';
declare module 'kubernetes-types/autoscaling/v2.js' {
  interface HPAScalingRules {
    tolerance?: string;
  }
}

import type {} from 'kubernetes-types/coordination/v1.js';
declare module 'kubernetes-types/coordination/v1.js' {
  interface LeaseSpec {
    preferredHolder?: string;
    strategy?: string;
  }
}

import type {} from 'kubernetes-types/core/v1.js';
declare module 'kubernetes-types/core/v1.js' {
  interface Container {
    restartPolicyRules?: Array<ContainerRestartRule>;
  }
  interface ContainerExtendedResourceRequest {
    containerName: string;
    requestName: string;
    resourceName: string;
  }
  interface ContainerRestartRule {
    action: string;
    exitCodes?: ContainerRestartRuleOnExitCodes;
  }
  interface ContainerRestartRuleOnExitCodes {
    operator: string;
    values?: Array<number>;
  }
  interface ContainerStatus {
    allocatedResourcesStatus?: Array<ResourceStatus>;
    stopSignal?: string;
    user?: ContainerUser;
  }
  interface ContainerUser {
    linux?: LinuxContainerUser;
  }
  interface EnvVarSource {
    fileKeyRef?: FileKeySelector;
  }
  interface EphemeralContainer {
    restartPolicyRules?: Array<ContainerRestartRule>;
  }
  interface FileKeySelector {
    key: string;
    optional?: boolean;
    path: string;
    volumeName: string;
  }
  interface ImageVolumeSource {
    pullPolicy?: string;
    reference?: string;
  }
  interface Lifecycle {
    stopSignal?: string;
  }
  interface LinuxContainerUser {
    gid: number;
    supplementalGroups?: Array<number>;
    uid: number;
  }
  interface NodeFeatures {
    supplementalGroupsPolicy?: boolean;
  }
  interface NodeRuntimeHandlerFeatures {
    userNamespaces?: boolean;
  }
  interface NodeStatus {
    features?: NodeFeatures;
  }
  interface NodeSwapStatus {
    capacity?: number;
  }
  interface NodeSystemInfo {
    swap?: NodeSwapStatus;
  }
  interface PodCertificateProjection {
    certificateChainPath?: string;
    credentialBundlePath?: string;
    keyPath?: string;
    keyType: string;
    maxExpirationSeconds?: number;
    signerName: string;
  }
  interface PodCondition {
    observedGeneration?: number;
  }
  interface PodExtendedResourceClaimStatus {
    requestMappings: Array<ContainerExtendedResourceRequest>;
    resourceClaimName: string;
  }
  interface PodResourceClaim {
    resourceClaimName?: string;
    resourceClaimTemplateName?: string;
  }
  interface PodSecurityContext {
    seLinuxChangePolicy?: string;
    supplementalGroupsPolicy?: string;
  }
  interface PodSpec {
    hostnameOverride?: string;
    resources?: ResourceRequirements;
  }
  interface PodStatus {
    extendedResourceClaimStatus?: PodExtendedResourceClaimStatus;
    observedGeneration?: number;
  }
  interface ResourceClaim {
    request?: string;
  }
  interface ResourceHealth {
    health?: string;
    resourceID: string;
  }
  interface ResourceStatus {
    name: string;
    resources?: Array<ResourceHealth>;
  }
  interface Volume {
    image?: ImageVolumeSource;
  }
  interface VolumeProjection {
    podCertificate?: PodCertificateProjection;
  }
}

import type {} from 'kubernetes-types/discovery/v1.js';
declare module 'kubernetes-types/discovery/v1.js' {
  interface EndpointHints {
    forNodes?: Array<ForNode>;
  }
  interface ForNode {
    name: string;
  }
}

import type {} from 'kubernetes-types/networking/v1.js';
declare module 'kubernetes-types/networking/v1.js' {
  interface IPAddress {
    apiVersion?: string;
    kind?: string;
    metadata?: metaV1.ObjectMeta;
    spec?: IPAddressSpec;
  }
  interface IPAddressList {
    apiVersion?: string;
    items: Array<IPAddress>;
    kind?: string;
    metadata?: metaV1.ListMeta;
  }
  interface IPAddressSpec {
    parentRef: ParentReference;
  }
  interface ParentReference {
    group?: string;
    name: string;
    namespace?: string;
    resource: string;
  }
  interface ServiceCIDR {
    apiVersion?: string;
    kind?: string;
    metadata?: metaV1.ObjectMeta;
    spec?: ServiceCIDRSpec;
    status?: ServiceCIDRStatus;
  }
  interface ServiceCIDRList {
    apiVersion?: string;
    items: Array<ServiceCIDR>;
    kind?: string;
    metadata?: metaV1.ListMeta;
  }
  interface ServiceCIDRSpec {
    cidrs?: Array<string>;
  }
  interface ServiceCIDRStatus {
    conditions?: Array<metaV1.Condition>;
  }
}

import type {} from 'kubernetes-types/storage/v1.js';
declare module 'kubernetes-types/storage/v1.js' {
  interface CSIDriverSpec {
    nodeAllocatableUpdatePeriodSeconds?: number;
  }
  interface VolumeAttributesClass {
    apiVersion?: string;
    driverName: string;
    kind?: string;
    metadata?: metaV1.ObjectMeta;
    parameters?: { [name: string]: string };
  }
  interface VolumeAttributesClassList {
    apiVersion?: string;
    items: Array<VolumeAttributesClass>;
    kind?: string;
    metadata?: metaV1.ListMeta;
  }
  interface VolumeError {
    errorCode?: number;
  }
}

import type {} from 'kubernetes-types/meta/v1.js';
declare module 'kubernetes-types/meta/v1.js' {
  interface DeleteOptions {
    ignoreStoreReadErrorWithClusterBreakingPotential?: boolean;
  }
  interface FieldSelectorRequirement {
    key: string;
    operator: string;
    values?: Array<string>;
  }
}
