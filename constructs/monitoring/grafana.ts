import { Construct } from 'constructs';
import type { Container, PodSpec, Volume, VolumeMount } from 'kubernetes-types/core/v1.js';
import { ConfigMap, Deployment } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import { podTemplate } from '../workload/pod-settings.js';
import { configAnnotation, imageOf, resourcesOf, workloadNames } from '../workload/workload.js';
import { dashboardFiles, defaultOf, uidOf } from './dashboards.js';
import { fetchDashboards, makePassword } from './grafana-scripts.js';
import type { Datasource, GrafanaProps, MonitoringStackProps } from './props.js';
import { addService, ports } from './service.js';
import { toYaml } from './yaml-text.js';

/** Where each volume is mounted. */
const paths = {
  data: '/var/lib/grafana',
  tmp: '/tmp',
  datasources: '/etc/grafana/provisioning/datasources',
  providers: '/etc/grafana/provisioning/dashboards',
  dashboards: '/etc/grafana/dashboards',
  downloads: '/etc/grafana/downloads',
  fetched: '/var/lib/grafana-dashboards',
  admin: '/run/grafana-admin',
  chosen: '/run/grafana-secret',
};

type VolumeName = keyof typeof paths;
type Files = Partial<Record<VolumeName, Record<string, string>>>;

function mounts(...names: VolumeName[]): VolumeMount[] {
  return names.map((name) => ({ name, mountPath: paths[name] }));
}

export function datasourcesOf(stack: MonitoringStackProps): readonly Datasource[] {
  const { prometheus, grafana } = stack;
  if (grafana?.datasources?.length || prometheus?.enabled === false) return grafana?.datasources ?? [];
  const host = workloadNames('prometheus', stack).service;
  return [
    {
      name: 'prometheus',
      type: 'prometheus',
      url: `http://${host}:${prometheus?.service?.port ?? ports.prometheus}`,
    },
  ];
}

/** The files of each volume that a ConfigMap fills. */
function filesOf(stack: MonitoringStackProps): Files {
  const datasources = datasourcesOf(stack);
  const { files, urls } = dashboardFiles(stack.grafana?.dashboards ?? [], datasources);
  const [given, fetched] = [files, urls].map((each) => Object.keys(each).length > 0);
  // Grafana expands environment variables in provisioning files, and reads $$ as $.
  const literal = (text: string): string => text.split('$').join('$$');
  const provisioned = datasources.map((datasource) => ({
    name: literal(datasource.name),
    type: literal(datasource.type),
    url: literal(datasource.url),
    uid: uidOf(datasource.name),
    access: 'proxy',
    isDefault: datasource === defaultOf(datasources),
    editable: false,
  }));
  const provider = (name: VolumeName): object => ({ name, type: 'file', options: { path: paths[name] } });
  const providers = [...(given ? [provider('dashboards')] : []), ...(fetched ? [provider('fetched')] : [])];
  const uids = [...provisioned, { type: '__expr__', uid: '__expr__' }].map(
    ({ type, uid }) => `${type} ${uid}\n`,
  );
  return {
    datasources: { 'datasources.yaml': toYaml({ apiVersion: 1, datasources: provisioned }) },
    ...(providers.length > 0 && { providers: { 'providers.yaml': toYaml({ apiVersion: 1, providers }) } }),
    ...(given && { dashboards: files }),
    ...(fetched && { downloads: { ...urls, uids: uids.join(''), 'fetch.sh': fetchDashboards } }),
  };
}

export class Grafana extends Construct {
  constructor(scope: Construct, id: string, stack: MonitoringStackProps) {
    super(scope, id);
    const { service, workload, passwordSecret, labels, selector } = workloadNames('grafana', stack);
    const files = filesOf(stack);
    const volumes = Object.entries(files).map(([volume, data]): Volume => {
      const name = `${service}-${volume}`;
      new Manifest(this, volume, ConfigMap, { metadata: { name, labels }, data });
      return { name: volume, configMap: { name } };
    });
    addService(this, 'grafana', stack);
    new Manifest(this, 'workload', Deployment, {
      metadata: { name: workload, labels },
      spec: {
        replicas: 1,
        selector: { matchLabels: selector },
        template: podTemplate(stack.grafana ?? {}, {
          metadata: { labels, annotations: configAnnotation(...Object.values(files)) },
          spec: podSpec(stack.grafana ?? {}, volumes, passwordSecret),
        }),
      },
    });
  }
}

function podSpec(props: GrafanaProps, configured: Volume[], optionalSecret: string): PodSpec {
  const common = {
    image: imageOf(props, { image: 'grafana/grafana', tag: '13.1.3' }),
    securityContext: restrictedContainer(),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const helper = (name: string, command: string[], ...volumes: VolumeName[]): Container => ({
    ...common,
    name,
    command,
    resources: { requests: { cpu: '10m', memory: '16Mi' }, limits: { cpu: '200m', memory: '128Mi' } },
    volumeMounts: mounts(...volumes),
  });
  const password = `${paths.admin}/password`;
  const has = (volume: VolumeName): boolean => configured.some(({ name }) => name === volume);
  const scratch: VolumeName[] = has('downloads') ? ['data', 'tmp', 'fetched'] : ['data', 'tmp'];
  const probe = { httpGet: { path: '/api/health', port: 'http' }, timeoutSeconds: 5 };
  const grafana: Container = {
    ...common,
    name: 'grafana',
    env: [
      // Grafana expands ${…} in a password that is given directly, but not in one that it reads from a file.
      { name: 'GF_SECURITY_ADMIN_PASSWORD', value: `$__file{${password}}` },
      // The root file system, where the bundled plugins are, is read-only.
      { name: 'GF_PLUGINS_PREINSTALL_AUTO_UPDATE', value: 'false' },
    ],
    ports: [{ name: 'http', containerPort: ports.grafana }],
    startupProbe: { ...probe, periodSeconds: 5, failureThreshold: 120 },
    livenessProbe: { ...probe, periodSeconds: 20 },
    readinessProbe: { ...probe, periodSeconds: 5 },
    resources: resourcesOf(props, '256Mi'),
    volumeMounts: mounts(
      ...scratch,
      'admin',
      ...(['datasources', 'providers', 'dashboards'] as const).filter(has),
    ),
  };
  // Beside Grafana and not before it, so that a dead address delays nothing and is tried again.
  const fetcher = helper(
    'fetch-dashboards',
    ['sh', `${paths.downloads}/fetch.sh`, paths.downloads, paths.fetched],
    'downloads',
    'fetched',
  );
  const maker = helper(
    'make-password',
    ['sh', '-ec', makePassword, 'make-password', `${paths.chosen}/password`, password],
    'chosen',
    'admin',
  );
  const ref = props.adminPasswordSecretRef;
  const passwordVolumes: Volume[] = ref
    ? [{ name: 'admin', secret: { secretName: ref.name, items: [{ key: ref.key, path: 'password' }] } }]
    : [
        { name: 'admin', emptyDir: { medium: 'Memory' } },
        { name: 'chosen', secret: { secretName: optionalSecret, optional: true } },
      ];
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: restrictedPod(472),
    initContainers: ref ? undefined : [maker],
    containers: has('downloads') ? [grafana, fetcher] : [grafana],
    // The database goes with the Pod. Grafana sets the password only in an empty one, so a new password works.
    volumes: [...scratch.map((name) => ({ name, emptyDir: {} })), ...passwordVolumes, ...configured],
  };
}
