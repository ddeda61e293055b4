// `cdk8s-operator-kit/constructs`.
export { ElasticsearchCluster } from './elasticsearch-cluster.js';
export type { ElasticsearchClusterProps, ElasticsearchNodeSet } from './elasticsearch-cluster.js';
export { GitSync, type GitSyncProps } from './git-sync.js';
export { lossless } from './lossless.js';
export { writeKustomization } from './kustomization.js';
export { Manifest } from './manifest.js';
export { MonitoringStack } from './monitoring/stack.js';
export type { MonitoringStackProps, RuleGroup } from './monitoring/props.js';
export { OperatorChart, type OperatorChartProps } from './operator/chart.js';
export type { OperatorNames } from './operator/names.js';
export { childName } from './workload/child-name.js';
export { restrictedContainer, restrictedPod } from './workload/pod-security.js';
export type { PodSettings } from './workload/pod-settings.js';
export { RedisServer, type RedisServerProps } from './workload/redis-server.js';
export { SampleChart } from './operator/sample-chart.js';
export type { Problem } from './workload/problems.js';
export type { WorkloadNames } from './workload/workload.js';
