// What can be said of a spec with no look at the cluster. The webhook and the controller both ask.
import { schema, z } from 'cdk8s-operator-kit';
import { dataVolume, type NodeSet } from './eck.js';
import { eckFields } from './eck-fields.js';
import type { Resource } from './kind.js';
import { memoryProblem, memoryWarning } from './memory.js';
import { rolesIn, setting } from './settings.js';

type Spec = Resource['spec'];
type NodeSetSpec = NonNullable<Spec['nodeSets']>[number];

export interface Problem {
  readonly reason: 'InvalidSize' | 'UnknownRole' | 'NoMaster' | 'InvalidSpec';
  readonly path: string;
  /** It starts with the path. */
  readonly message: string;
}

const knownRoles = [
  ...['master', 'voting_only', 'ingest', 'ml', 'transform', 'remote_cluster_client'],
  ...['data', 'data_content', 'data_hot', 'data_warm', 'data_cold', 'data_frozen'],
];

// The parts of the free-form fields that the operator itself reads. No API server checks a podTemplate.
const amounts = z.record(z.string(), z.union([z.number(), schema.quantity()])).nullish();
const resources = z.object({ requests: amounts, limits: amounts }).nullish();
const env = z.array(z.object({ name: z.string(), value: z.string().nullish() })).nullish();
const containers = z.array(z.object({ name: z.string(), env, resources })).nullish();
const volumes = z.array(z.object({ name: z.string() })).nullish();
const readParts = z.object({
  podTemplate: z
    .object({ spec: z.object({ containers, initContainers: containers, volumes }).nullish() })
    .optional(),
  volumeClaimTemplates: z
    .array(z.object({ metadata: z.object({ name: z.string() }), spec: z.object({ resources }) }))
    .optional(),
});

export function memoriesOf(spec: Spec): { path: string; memory: string | number }[] {
  return [
    { path: 'spec.elastic_configuration.memory', memory: spec.elastic_configuration.memory },
    ...(spec.nodeSets ?? []).flatMap(({ memory }, index) =>
      memory === undefined ? [] : [{ path: `spec.nodeSets[${index}].memory`, memory }],
    ),
  ];
}

export function specWarnings(spec: Spec): string[] {
  return memoriesOf(spec).flatMap(({ path, memory }) => memoryWarning(path, memory) ?? []);
}

export function* specProblems(spec: Spec): Generator<Problem> {
  for (const { path, memory } of memoriesOf(spec)) {
    const message = memoryProblem(path, memory);
    if (message) yield { reason: 'InvalidSize', path, message };
  }
  for (const field of spec.elasticsearchRef ? Object.keys(eckFields) : []) {
    if (field in spec)
      yield problem(
        'InvalidSpec',
        `spec.${field}`,
        'has no effect with elasticsearchRef, which sets only cpu and memory; remove it',
      );
  }
  if (!spec.nodeSets) return;
  for (const [index, nodeSet] of spec.nodeSets.entries())
    yield* nodeSetProblems(`spec.nodeSets[${index}]`, nodeSet);
  const electable = (nodeSet: NodeSetSpec): boolean => {
    const roles = nodeSet.roles ?? rolesIn(nodeSet.config) ?? ['master'];
    return nodeSet.count > 0 && roles.includes('master') && !roles.includes('voting_only');
  };
  if (!spec.nodeSets.some(electable))
    yield problem(
      'NoMaster',
      'spec.nodeSets',
      'has no node that can be elected master; give one nodeSet the role master, without voting_only, and a count above 0',
    );
}

function* nodeSetProblems(path: string, nodeSet: NodeSetSpec): Generator<Problem> {
  const rolesPath = `${path}.${nodeSet.roles ? 'roles' : 'config'}`;
  const roles = nodeSet.roles ?? rolesIn(nodeSet.config) ?? [];
  // A role in `config` may be a variable, which only the node can expand.
  for (const role of roles.filter((each) => !knownRoles.includes(each) && !each.includes('${')))
    yield problem(
      'UnknownRole',
      rolesPath,
      `has the role ${role}, which Elasticsearch does not know; use ${knownRoles.join(', ')}`,
    );
  if (nodeSet.roles && setting(nodeSet.config, 'node.roles') !== undefined)
    yield problem('InvalidSpec', rolesPath, 'is also set as node.roles in config; keep one of the two');

  const { error } = readParts.safeParse(nodeSet);
  for (const issue of error?.issues ?? []) {
    const place = issue.path
      .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
      .join('');
    const wanted = issue.code === 'invalid_type' ? issue.expected : 'quantity, such as 500m or 4Gi';
    yield problem('InvalidSpec', path + place, `must be of the type ${wanted}`);
  }
  if (error || !(nodeSet.storage ?? nodeSet.storageClassName)) return;
  const { podTemplate, volumeClaimTemplates } = nodeSet as Pick<
    NodeSet,
    'podTemplate' | 'volumeClaimTemplates'
  >;
  const other = volumeClaimTemplates?.length
    ? 'volumeClaimTemplates'
    : podTemplate?.spec?.volumes?.some(({ name }) => name === dataVolume) &&
      `the volume ${dataVolume} in podTemplate`;
  const field = nodeSet.storage ? 'storage' : 'storageClassName';
  if (other)
    yield problem('InvalidSpec', `${path}.${field}`, `cannot stand beside ${other}; keep one of the two`);
}

function problem(reason: Problem['reason'], path: string, text: string): Problem {
  return { reason, path, message: `${path} ${text}` };
}
