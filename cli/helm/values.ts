// The chart's values: their defaults, and what they may be.
import type { z } from 'zod';
import { inputOf } from '../../src/controller/flags.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import type { Manager } from '../packaging/operator-parts.js';

type Flags = ReadonlyMap<string, z.ZodType>;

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

/** What each flag takes, or else a key of a Secret. */
function settingsSchema(flags: Flags): object {
  const fromSecret = record({ secret: text, key: text }, ['secret', 'key']);
  // Go refuses a whole schema for a pattern that only JavaScript has, and the operator checks the value again.
  const portable = (schema: z.ZodType): unknown =>
    JSON.parse(JSON.stringify(inputOf(schema)), (key, value: unknown) =>
      ['pattern', 'format', '$ref'].includes(key) && typeof value === 'string' ? undefined : value,
    );
  return record(
    Object.fromEntries([...flags].map(([flag, schema]) => [flag, { anyOf: [portable(schema), fromSecret] }])),
  );
}

/** The comment, the default and the schema of each value. */
function valuesOf(
  { deployment, container }: Manager,
  flags: Flags,
): Record<string, [string, unknown, object]> {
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
    ...(flags.size > 0 && {
      settings: [
        `Each is a value or { secret, key }, and replaces the chart's own: ${[...flags.keys()].join(', ')}.`,
        {},
        settingsSchema(flags),
      ],
    }),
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

export function valuesFiles(manager: Manager, flags: Flags): [string, string][] {
  const values = Object.entries(valuesOf(manager, flags));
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
