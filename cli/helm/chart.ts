// A Helm chart from what a project synthesizes.
import { join } from 'node:path';
import { budgetOf, spreadOf } from '../../constructs/operator/availability.js';
import { flagsOf } from '../../src/controller/settings.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { dig } from '../../src/util/json.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import { addFile, type Package } from '../packaging/folder.js';
import {
  isManagerRole,
  isWebhookConfiguration,
  managerIn,
  type Manager,
} from '../packaging/operator-parts.js';
import { Watch } from '../packaging/watch.js';
import { standIns, type Synthesized } from '../packaging/project.js';
import { Fields, helpersOf } from './fields.js';
import { namespaceFiles } from './namespace.js';
import { Lines, onlyIf, toTemplate } from './template.js';
import { valuesFiles } from './values.js';
import { WatchTemplates } from './watch.js';

const mark = { file: 'Chart.yaml', banner: '# Written by "opkit synth --helm", which replaces this folder.' };
const several = 'gt (int $.Values.replicas) 1';

/** The values `args` and `env`, after what passes `settings`. A flag wins over the variable that main.ts may have set. */
const withSettings = `{{- $moreArgs := list }}
{{- $moreEnv := list }}
{{- range $flag, $value := $.Values.settings }}
{{- if eq (ternary $value dict (kindIs "map" $value) | keys | sortAlpha | join ",") "key,secret" }}
{{- $from := dict "secretKeyRef" (dict "name" $value.secret "key" $value.key) }}
{{- $moreEnv = append $moreEnv (dict "name" (upper $flag | replace "-" "_") "valueFrom" $from) }}
{{- else if not (kindIs "invalid" $value) }}
{{- $text := ternary (toString $value) (toJson $value) (kindIs "string" $value) }}
{{- $moreArgs = append $moreArgs (printf "--%s=%s" $flag $text | replace "$" "$$") }}
{{- end }}
{{- end }}
{{- $moreArgs = concat $moreArgs ($.Values.args | default list) }}
{{- $moreEnv = concat $moreEnv ($.Values.env | default list) }}
`;

/** Helm would delete it with the release, and so all that users have stored in it. */
function kept(object: KubeObject): KubeObject {
  const annotations = { ...object.metadata.annotations, 'helm.sh/resource-policy': 'keep' };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

function plainTemplate(object: KubeObject): string {
  const stores = ['CustomResourceDefinition', 'Namespace', 'PersistentVolumeClaim'].includes(object.kind);
  return toTemplate(stores ? kept(object) : object);
}

function managerTemplate(
  { name, deployment, container, selector }: Manager,
  args: readonly unknown[],
): string {
  const fields = new Fields(name);
  const { metadata, spec: pod } = deployment.spec.template;
  const { containers, nodeSelector, tolerations, affinity, imagePullSecrets } = pod!;
  const { name: containerName, ...rest } = container;
  const manager = {
    name: containerName,
    ...rest,
    args: fields.list('args', args, '$moreArgs'),
    env: fields.named('env', container.env, '$moreEnv'),
    resources: new Lines('resources: {{ toJson $.Values.resources }}\n'),
  };
  const spread = { topologySpreadConstraints: pod!.topologySpreadConstraints ?? spreadOf(selector) };
  const template = {
    metadata: {
      ...metadata,
      annotations: fields.map('annotations', metadata?.annotations, '$.Values.podAnnotations'),
    },
    spec: {
      ...pod,
      containers: containers.map((each) => (each === container ? manager : each)),
      nodeSelector: fields.map('nodeSelector', nodeSelector, '$.Values.nodeSelector'),
      tolerations: fields.list('tolerations', tolerations, '$.Values.tolerations'),
      affinity: fields.whole('affinity', affinity, '$.Values.affinity'),
      imagePullSecrets: fields.named('imagePullSecrets', imagePullSecrets, '$.Values.imagePullSecrets'),
      topologySpreadConstraints: new Lines(onlyIf(several, toTemplate(spread))),
    },
  };
  const replicas = new Lines('replicas: {{ toJson $.Values.replicas }}\n');
  return withSettings + toTemplate({ ...deployment, spec: { ...deployment.spec, replicas, template } });
}

function accountTemplate({ name }: Manager, account: KubeObject): string {
  // The parentheses let it be missing, as it is from the values of an older release.
  const values = '($.Values.serviceAccount).annotations';
  const annotations = new Fields(name).map('annotations', account.metadata.annotations, values);
  return toTemplate({ ...account, metadata: { ...account.metadata, annotations } });
}

export function helmChart(project: Omit<Synthesized, 'samples'>): Package {
  const marked: KubeObject[] = project.marked.map(({ object }) => object);
  const manager = managerIn(marked, 'A Helm chart');
  const { name, deployment } = manager;
  const watch = new Watch(manager, marked, project.operator);
  const watched = new WatchTemplates(watch);
  const isManagers = (kind: string, { metadata, ...object }: KubeObject): boolean =>
    object.kind === kind &&
    metadata.name === deployment.metadata.name &&
    metadata.namespace === deployment.metadata.namespace;
  const budget = marked.find((each) => isManagers('PodDisruptionBudget', each)) ?? {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: {
      name: deployment.metadata.name,
      namespace: deployment.metadata.namespace,
      labels: { 'app.kubernetes.io/name': name },
    },
    spec: budgetOf(manager.selector),
  };

  const home = marked.find(
    ({ kind, metadata }) => kind === 'Namespace' && metadata.name === standIns.OPKIT_NAMESPACE,
  );
  const namespace = home && namespaceFiles(kept(home), name, project.objects);

  function templateOf(object: KubeObject): string | undefined {
    if (object === home) return namespace?.template;
    if (object === deployment) return managerTemplate(manager, [...watch.args, watched.args()]);
    if (object === budget) return onlyIf(several, toTemplate(object));
    if (isManagers('ServiceAccount', object)) return accountTemplate(manager, object);
    if (isManagerRole(manager, object)) {
      // The first watched namespace stands for them all.
      const place = object.metadata.namespace;
      return place && place !== watch.namespaces[0] ? undefined : watched.rights(object);
    }
    if (object.kind === 'ControllerRing' && object.metadata.name === name)
      return toTemplate({ ...object, spec: watched.narrowed(dig(object, 'spec') as object) });
    if (!isWebhookConfiguration(manager, object)) return plainTemplate(object);
    return toTemplate({ ...object, webhooks: object.webhooks.map((each) => watched.webhook(each)) });
  }

  const { version = '0.0.0' } = project.packageJson;
  const chart = {
    apiVersion: 'v2',
    name,
    description: `Installs the operator ${name}`,
    type: 'application',
    version,
    appVersion: version,
    kubeVersion: '>=1.28.0-0',
  };
  const files = new Map([
    [mark.file, `${mark.banner}\n${writeYaml(chart)}`],
    ...valuesFiles(managerIn(project.objects, 'A Helm chart'), flagsOf(project.operator)),
    ['templates/_helpers.tpl', helpersOf(name)],
  ]);
  if (namespace) files.set('templates/NOTES.txt', namespace.notes);
  // CRDs are templates like the rest: what is in crds/ can hold no value, and Helm never upgrades it.
  for (const object of new Set([...marked, budget])) {
    const template = templateOf(object);
    if (template) addFile(files, 'templates', object, template);
  }
  return { place: join('helm', name), files, mark, objects: 'templates' };
}
