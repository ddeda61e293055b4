import { Construct } from 'constructs';
import type { Container, Volume, VolumeMount } from 'kubernetes-types/core/v1.js';
import { Deployment } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import { podTemplate } from '../workload/pod-settings.js';
import { addDataVolume, serverImage } from '../workload/storage.js';
import { configAnnotation, resourcesOf, workloadNames } from '../workload/workload.js';
import { dashboardFiles, defaultOf, uidOf } from './dashboards.js';
import { addFilesVolume } from './files-volume.js';
import { fetchDashboards, makePassword, resetPassword } from './grafana-scripts.js';
import type { Datasource, MonitoringStackProps } from './props.js';
import { addService, loopbackAddress, portName, ports, sharesPod } from './service.js';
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

/** Grafana's part of a Pod. */
export interface GrafanaPod {
  readonly initContainers: Container[];
  readonly containers: Container[];
  readonly volumes: Volume[];
  /** The Pod must be replaced when these change. */
  readonly files: Record<string, string>[];
}

export function datasourcesOf(stack: MonitoringStackProps): readonly Datasource[] {
  const { prometheus, grafana } = stack;
  if (grafana?.datasources?.length || prometheus?.enabled === false) return grafana?.datasources ?? [];
  const host = workloadNames('prometheus', stack).service;
  const address = stack.private
    ? loopbackAddress
    : `${host}:${prometheus?.service?.port ?? ports.prometheus}`;
  return [{ name: 'prometheus', type: 'prometheus', url: `http://${address}` }];
}

/** The files of each volume that a ConfigMap or Secret fills. */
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
  // A database that outlives the Pod would keep a datasource that has left the spec.
  const prune = stack.grafana?.storage?.ephemeral ? undefined : true;
  return {
    datasources: { 'datasources.yaml': toYaml({ apiVersion: 1, prune, datasources: provisioned }) },
    ...(providers.length > 0 && { providers: { 'providers.yaml': toYaml({ apiVersion: 1, providers }) } }),
    ...(given && { dashboards: files }),
    ...(fetched && { downloads: { ...urls, uids: uids.join(''), 'fetch.sh': fetchDashboards } }),
  };
}

export class Grafana extends Construct {
  readonly pod: GrafanaPod;

  constructor(scope: Construct, id: string, stack: MonitoringStackProps) {
    super(scope, id);
    const { grafana: props = {} } = stack;
    const names = workloadNames('grafana', stack);
    const { labels, selector } = names;
    const files = filesOf(stack);
    // A URL carries a credential before its host or in its query, and a dashboard's also in its path.
    const sensitive: VolumeName[] = ['downloads'];
    if (props.datasources?.some(({ url }) => /[@?]/.test(url))) sensitive.push('datasources');
    const configured = Object.entries(files).map(([volume, data]) =>
      addFilesVolume(this, volume, {
        names,
        files: data,
        sensitive: sensitive.includes(volume as VolumeName),
      }),
    );
    addService(this, 'grafana', stack);
    const data = addDataVolume(this, { names, storage: props.storage });
    const pod = podOf(stack, data, configured);
    this.pod = { ...pod, files: Object.values(files) };
    if (sharesPod(stack)) return;

    new Manifest(this, 'workload', Deployment, {
      metadata: { name: names.workload, labels },
      spec: {
        replicas: 1,
        // Two Pods must not share one SQLite database.
        strategy: data.persistentVolumeClaim && { type: 'Recreate' },
        selector: { matchLabels: selector },
        template: podTemplate(props, {
          metadata: { labels, annotations: configAnnotation(...this.pod.files) },
          spec: {
            automountServiceAccountToken: false,
            enableServiceLinks: false,
            securityContext: restrictedPod(472),
            ...pod,
            initContainers: pod.initContainers.length > 0 ? pod.initContainers : undefined,
          },
        }),
      },
    });
  }
}

function podOf(stack: MonitoringStackProps, data: Volume, configured: Volume[]): Omit<GrafanaPod, 'files'> {
  const { grafana: props = {} } = stack;
  // Prometheus' volume is called data too.
  const dataName = sharesPod(stack) ? 'grafana-data' : 'data';
  const mounts = (...names: VolumeName[]): VolumeMount[] =>
    names.map((name) => ({ name: name === 'data' ? dataName : name, mountPath: paths[name] }));
  const common = {
    image: serverImage(props, { image: 'grafana/grafana', tag: '13.1.7', earlierTags: ['13.1.3'] }),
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
  const scratch: VolumeName[] = has('downloads') ? ['tmp', 'fetched'] : ['tmp'];
  const port = portName('grafana', stack);
  const probe = { httpGet: { path: '/api/health', port }, timeoutSeconds: 5 };
  const grafana: Container = {
    ...common,
    name: 'grafana',
    env: [
      // Grafana expands ${…} in a password that is given directly, but not in one that it reads from a file.
      { name: 'GF_SECURITY_ADMIN_PASSWORD', value: `$__file{${password}}` },
      // The root file system, where the bundled plugins are, is read-only.
      { name: 'GF_PLUGINS_PREINSTALL_AUTO_UPDATE', value: 'false' },
    ],
    ports: [{ name: port, containerPort: ports.grafana }],
    startupProbe: { ...probe, periodSeconds: 5, failureThreshold: 120 },
    livenessProbe: { ...probe, periodSeconds: 20 },
    readinessProbe: { ...probe, periodSeconds: 5 },
    resources: resourcesOf(props, '256Mi'),
    volumeMounts: mounts(
      'data',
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
  const resetter: Container = {
    ...helper(
      'reset-password',
      ['sh', '-ec', resetPassword, 'reset-password', password, paths.data],
      'data',
      'tmp',
      'admin',
    ),
    // The CLI would also log to a file, on the read-only root.
    env: [...(grafana.env ?? []), { name: 'GF_LOG_MODE', value: 'console' }],
    // It starts most of Grafana.
    resources: grafana.resources,
  };
  const ref = props.adminPasswordSecretRef;
  const passwordVolumes: Volume[] = ref
    ? [{ name: 'admin', secret: { secretName: ref.name, items: [{ key: ref.key, path: 'password' }] } }]
    : [
        { name: 'admin', emptyDir: { medium: 'Memory' } },
        {
          name: 'chosen',
          secret: { secretName: workloadNames('grafana', stack).passwordSecret, optional: true },
        },
      ];
  return {
    initContainers: [...(ref ? [] : [maker]), ...(data.persistentVolumeClaim ? [resetter] : [])],
    containers: has('downloads') ? [grafana, fetcher] : [grafana],
    volumes: [
      { ...data, name: dataName },
      ...scratch.map((name) => ({ name, emptyDir: {} })),
      ...passwordVolumes,
      ...configured,
    ],
  };
}
