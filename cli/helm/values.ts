// The chart's values: their defaults, and what they may be.
import { writeYaml } from '../../src/util/yaml/write.js';
import type { Manager } from '../packaging/operator-parts.js';

const text = { type: 'string' };
const texts = { type: 'object', additionalProperties: text };
const listOf = (items: object): object => ({ type: 'array', items });
const record = (properties: object, required: string[] = []): object => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const label = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';

/** The comment, the default and the schema of each value. */
function valuesOf({ deployment, container }: Manager): Record<string, [string, unknown, object]> {
  return {
    // Templates put the image and namespaces between quotes, which their patterns make safe.
    image: [
      "The operator's image, with its tag or digest.",
      container.image,
      { ...text, pattern: '^[A-Za-z0-9][-A-Za-z0-9._:/@]*$' },
    ],
    replicas: [
      'More than one adds a PodDisruptionBudget and spreads the Pods.',
      deployment.spec.replicas ?? 1,
      { type: 'integer', minimum: 0 },
    ],
    resources: ["Those of the manager's container.", container.resources ?? {}, { type: 'object' }],
    namespace: [
      "Where to install; it is created if missing. Empty means the release's namespace.",
      '',
      { ...text, pattern: `^(${label})?$` },
    ],
    watchNamespaces: [
      'Work only in these, with a Role in each. They must exist. Empty keeps what the chart was made with.',
      [],
      listOf({ ...text, pattern: `^${label}$` }),
    ],
    args: ['More flags for the manager.', [], listOf(text)],
    env: [
      "More variables for the manager, as in a Pod. One replaces the chart's own of that name.",
      [],
      listOf(record({ name: text, value: text, valueFrom: { type: 'object' } }, ['name'])),
    ],
    nodeSelector: ["More labels that the manager's node must have.", {}, texts],
    tolerations: ["More tolerations for the manager's Pod.", [], listOf({ type: 'object' })],
    affinity: ["The affinity of the manager's Pod, in place of the chart's own.", {}, { type: 'object' }],
    imagePullSecrets: [
      'More Secrets to pull the image with, as in a Pod: [{ name: registry }].',
      [],
      listOf(record({ name: text }, ['name'])),
    ],
    podAnnotations: ["More annotations for the manager's Pod.", {}, texts],
    serviceAccount: [
      "More annotations for the manager's ServiceAccount, such as a cloud identity.",
      { annotations: {} },
      record({ annotations: texts }),
    ],
  };
}

export function valuesFiles(manager: Manager): [string, string][] {
  const values = Object.entries(valuesOf(manager));
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    required: ['image', 'replicas'],
    properties: Object.fromEntries(values.map(([name, [, , each]]) => [name, each])),
  };
  const entries = values.map(([name, [comment, value]]) => `# ${comment}\n${writeYaml({ [name]: value })}`);
  return [
    ['values.yaml', entries.join('\n')],
    ['values.schema.json', `${JSON.stringify(schema, null, 2)}\n`],
  ];
}
