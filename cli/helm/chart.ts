// A Helm chart from what a project synthesizes.
import type { Deployment } from 'kubernetes-types/apps/v1.js';
import type { Container } from 'kubernetes-types/core/v1.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import { budgetOf, spreadOf } from '../../constructs/operator/availability.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { onlyIf, toTemplate, type Slots } from './template.js';

/**
 * The environment of the synth that the templates are made from. Wherever these come out, be it in a role
 * binding or in the middle of a configuration file, the chart has a value.
 */
export const standIns = { OPKIT_NAMESPACE: 'helm-value-of-namespace', OPKIT_IMAGE: 'helm-value-of-image' };

/** The first line of Chart.yaml, by which a chart is known as ours to replace. */
export const banner = '# Written by "opkit synth --helm", which replaces this folder.';

export interface ChartProps {
  /** What is in dist/. It gives the default values. */
  readonly objects: readonly KubeObject[];
  /** The same, synthesized with `standIns`. */
  readonly marked: readonly KubeObject[];
  readonly version: string;
}

const namespace = '(.Values.namespace | default .Release.Namespace)';
const several = 'gt (int .Values.replicas) 1';
const [replicas, resources, spread] = ['helm-value-of-replicas', 'helm-value-of-resources', 'helm-spread'];
const words = { [standIns.OPKIT_NAMESPACE]: namespace, [standIns.OPKIT_IMAGE]: '.Values.image' };
const slots: Slots = { words, values: { [replicas]: '.Values.replicas', [resources]: '.Values.resources' } };

// Templates put the image and the namespace between quotes, which these patterns make safe.
const valuesSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  type: 'object',
  required: ['image', 'replicas'],
  properties: {
    image: { type: 'string', pattern: '^[A-Za-z0-9][-A-Za-z0-9._:/@]*$' },
    replicas: { type: 'integer', minimum: 0 },
    resources: { type: 'object' },
    namespace: { type: 'string', pattern: '^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$' },
  },
};

interface Manager {
  readonly deployment: KubeObject & Required<Pick<Deployment, 'spec'>>;
  readonly container: Container;
  readonly selector: Record<string, string>;
}

function managerIn(objects: readonly KubeObject[]): Manager {
  const found = (objects as readonly Manager['deployment'][]).flatMap((deployment) => {
    if (deployment.kind !== 'Deployment' || deployment.apiVersion !== 'apps/v1') return [];
    const selector = deployment.spec.selector.matchLabels ?? {};
    const container = deployment.spec.template.spec?.containers.find(({ name }) => name === 'manager');
    const ours = selector['control-plane'] === 'controller-manager' && selector['app.kubernetes.io/name'];
    return ours && container ? [{ deployment, container, selector }] : [];
  });
  if (found.length === 1) return found[0]!;
  throw new Error(`A Helm chart needs one OperatorChart in main.ts, and it has ${found.length}`);
}

/** Helm would delete it with the release, and so all that users have stored in it. */
function kept(object: KubeObject): KubeObject {
  const annotations = { ...object.metadata.annotations, 'helm.sh/resource-policy': 'keep' };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

function templateOf(object: KubeObject): string {
  const stores = ['CustomResourceDefinition', 'Namespace', 'PersistentVolumeClaim'].includes(object.kind);
  const template = toTemplate(stores ? kept(object) : object, slots);
  if (object.kind !== 'Namespace' || object.metadata.name !== standIns.OPKIT_NAMESPACE) return template;
  // Helm refuses an object that exists and is not of this release, and the release's own namespace must exist.
  const missing = `and (ne ${namespace} .Release.Namespace) (not (lookup "v1" "Namespace" "" ${namespace}))`;
  return onlyIf(missing, template);
}

function managerTemplate({ deployment: { spec, ...rest }, container, selector }: Manager): string {
  const pod = spec.template.spec!;
  const ownSpread = pod.topologySpreadConstraints ?? spreadOf(selector);
  const containers = pod.containers.map((each) => (each === container ? { ...each, resources } : each));
  const template = { ...spec.template, spec: { ...pod, containers, topologySpreadConstraints: spread } };
  const text = toTemplate({ ...rest, spec: { ...spec, replicas, template } }, slots);
  return text.replace(new RegExp(`^( +)topologySpreadConstraints: ${spread}\n`, 'm'), (_, indent: string) =>
    onlyIf(several, toTemplate({ topologySpreadConstraints: ownSpread }, slots).replace(/^(?=.)/gm, indent)),
  );
}

function valuesOf({ deployment, container }: Manager): string {
  const entry = (comment: string, value: object): string => `# ${comment}\n${writeYaml(value)}`;
  return [
    entry("The operator's image, with its tag or digest.", { image: container.image }),
    entry('More than one adds a PodDisruptionBudget and spreads the Pods.', {
      replicas: deployment.spec.replicas ?? 1,
    }),
    entry("Those of the manager's container.", { resources: container.resources ?? {} }),
    entry("Where to install; it is created if missing. Empty means the release's namespace.", {
      namespace: '',
    }),
  ].join('\n');
}

/** The chart's name, and its files by path. */
export function helmChart({ objects, marked, version }: ChartProps): {
  name: string;
  files: Map<string, string>;
} {
  const manager = managerIn(marked);
  const { metadata } = manager.deployment;
  const name = manager.selector['app.kubernetes.io/name']!;
  const isBudget = (object: KubeObject): boolean =>
    object.kind === 'PodDisruptionBudget' && object.metadata.name === metadata.name;
  const budget = marked.find(isBudget) ?? {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: {
      name: metadata.name,
      namespace: metadata.namespace,
      labels: { 'app.kubernetes.io/name': name },
    },
    spec: budgetOf(manager.selector),
  };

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
    ['Chart.yaml', `${banner}\n${writeYaml(chart)}`],
    ['values.yaml', valuesOf(managerIn(objects))],
    ['values.schema.json', `${JSON.stringify(valuesSchema, null, 2)}\n`],
  ]);
  // CRDs are templates like the rest: what is in crds/ can hold no value, and Helm never upgrades it.
  for (const object of new Set([...marked, budget])) {
    const template =
      object === manager.deployment
        ? managerTemplate(manager)
        : isBudget(object)
          ? onlyIf(several, templateOf(object))
          : templateOf(object);
    const stem = `${object.kind}-${object.metadata.name}`
      .replace(`-${standIns.OPKIT_NAMESPACE}`, '')
      .toLowerCase()
      .replace(/[^-a-z0-9.]/g, '-')
      .slice(0, 120);
    // Objects in different namespaces may share a kind and a name.
    let path = `templates/${stem}.yaml`;
    for (let count = 2; files.has(path); count++) path = `templates/${stem}-${count}.yaml`;
    files.set(path, template);
  }
  return { name, files };
}
