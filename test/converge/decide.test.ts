import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decide, decideRecreate } from '../../src/converge/decide.js';
import { toApplied } from '../../src/converge/desired.js';
import { handedOver } from '../../src/converge/hand-over.js';
import { describePath, pathsOf, toFields } from '../../src/kube/managed-fields.js';

const pod = (container: object, metadata = {}): any => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', ...metadata },
  spec: { containers: [{ name: 'app', ...container }] },
});
const entry = (manager: string, operation: string, fields: object) => ({
  manager,
  operation,
  apiVersion: 'v1',
  fieldsV1: { 'f:spec': { 'f:containers': { 'k:{"name":"app"}': fields } } },
});
const variable = (name: string) => ({ [`k:{"name":"${name}"}`]: { '.': {}, 'f:name': {}, 'f:value': {} } });
const ours = (fields: object = {}) =>
  entry('us', 'Apply', { '.': {}, 'f:name': {}, 'f:image': {}, ...fields });
const policy = { manager: 'us', force: true, isPredecessor: ({ manager }: any) => manager === 'us-create' };

/** The action, and then the ends of the paths that are handed over. */
function step(desired: any, live: any, entries: any[], more = {}) {
  const decided = decide(desired, live, entries, { ...policy, ...more });
  const paths = decided.action === 'apply' ? decided.handOver.map(describePath) : [];
  return [decided.action, ...new Set(paths.map((path) => path.replace('.spec.containers[name="app"]', '')))];
}

describe('the step', () => {
  const a = pod({ image: 'a' });

  test.each([
    ['nothing is there', undefined, [], {}, ['apply']],
    ['it is being deleted', pod({ image: 'a' }, { deletionTimestamp: 'now' }), [ours()], {}, ['hold']],
    ['we own just these values', pod({ image: 'a', tty: true }), [ours()], {}, ['keep']],
    ['a value differs', pod({ image: 'b' }), [ours()], {}, ['apply']],
    [
      'the server has respelled what we applied',
      pod({ image: 'A' }),
      [ours()],
      { wasApplied: true },
      ['keep'],
    ],
    [
      'we own a field that is no longer wanted',
      pod({ image: 'a', tty: true }),
      [ours({ 'f:tty': {} })],
      {},
      ['apply'],
    ],
    [
      'it is equal, but none of it is ours',
      a,
      [entry('restore', 'Update', { 'f:image': {} })],
      { wasApplied: true },
      ['apply'],
    ],
    [
      'format 1 created it so',
      a,
      [{ ...ours(), manager: 'us-create', operation: 'Update' }],
      { wasApplied: true },
      ['keep'],
    ],
    [
      'format 1 created it otherwise',
      pod({ image: 'a', tty: true }),
      [entry('us-create', 'Update', { 'f:tty': {} })],
      {},
      ['apply', '.tty'],
    ],
    [
      'a restore shares a field that we drop',
      pod({ image: 'a', tty: true }),
      [ours({ 'f:tty': {} }), entry('restore', 'Update', { 'f:tty': {}, 'f:stdin': {} })],
      {},
      ['apply', '.tty'],
    ],
    [
      "another's apply shares a field that we drop",
      pod({ image: 'a', tty: true }),
      [ours({ 'f:tty': {} }), entry('them', 'Apply', { 'f:tty': {} })],
      {},
      ['apply'],
    ],
    [
      'it is adopted',
      pod({ image: 'b', tty: true, stdin: true }),
      [entry('helm', 'Update', { 'f:image': {}, 'f:tty': {} }), entry('mesh', 'Update', { 'f:stdin': {} })],
      { adopt: true },
      ['apply', '.image', '.tty'],
    ],
  ])('when %s', (_name, live, entries, more, expected) => {
    expect(step(a, live, entries, more)).toEqual(expected);
  });

  test.each([
    ['renamed', [{ name: 'B', value: 'x' }], true],
    ['replaced by something else', [{ name: 'B', value: 'y' }], false],
  ])('for a variable that was %s', (_name, env, goes) => {
    const entries = [ours(), entry('them', 'Update', { 'f:env': variable('B') })];
    const decided = step(
      pod({ image: 'a', env: [{ name: 'A', value: 'x' }] }),
      pod({ image: 'a', env }),
      entries,
      { wasApplied: true },
    );
    expect(decided[0]).toBe('apply');
    expect(decided.includes('.env[name="B"]')).toBe(goes);
  });

  test('leaves a like variable that stands elsewhere', () => {
    const [A, B, C] = ['A', 'B', 'C'].map((name) => ({ name, value: 'x' }));
    const entries = [ours({ 'f:env': variable('B') }), entry('them', 'Update', { 'f:env': variable('C') })];
    expect(
      step(pod({ image: 'a', env: [A, B] }), pod({ image: 'a', env: [B, C] }), entries, { wasApplied: true }),
    ).toEqual(['apply']);
  });
});

test.each([
  [
    'v1',
    'PersistentVolumeClaim',
    'true',
    { action: 'refuse', message: expect.stringContaining('could delete stored data') },
  ],
  [
    'apps/v1',
    'StatefulSet',
    undefined,
    { action: 'refuse', message: expect.stringMatching(/^spec cannot be changed.*"orphan"/) },
  ],
  ['apps/v1', 'StatefulSet', 'orphan', { action: 'recreate', orphan: true }],
  ['batch/v1', 'Job', 'true', { action: 'recreate', orphan: false }],
])('an immutable field of a %s %s, with recreate: %s', (apiVersion, kind, how, expected) => {
  const annotations: any = how && { 'opkit.dev/recreate': how };
  expect(decideRecreate({ apiVersion, kind, metadata: { name: 'a', annotations } }, ['spec'])).toMatchObject(
    expected,
  );
});

test('without its repeats, a list of variables gives the container the same values', () => {
  const name = fc.constantFrom('A', 'B', 'C');
  const value = fc
    .array(
      fc.oneof(
        fc.constantFrom('x', 'y', '$$'),
        name.map((each) => `$(${each})`),
      ),
      { maxLength: 3 },
    )
    .map((parts) => parts.join(''));
  // As the kubelet does it: in order, each with the values so far.
  const environment = (env: any[]) =>
    env.reduce(
      (all, { name, value }) => ({
        ...all,
        [name]: value.replace(/\$\$|\$\((\w)\)/g, (whole: string, key: string) =>
          key ? (all[key] ?? whole) : '$',
        ),
      }),
      {},
    );
  fc.assert(
    fc.property(fc.array(fc.record({ name, value }), { maxLength: 6 }), (rest) => {
      const env = [...['A', 'B', 'C'].map((name) => ({ name, value: name })), ...rest];
      const sent = (toApplied(pod({ env }), undefined, () => undefined) as any).spec.containers[0].env;
      expect(sent).toHaveLength(3);
      expect(environment(sent)).toEqual(environment(env));
    }),
    { seed: 7, numRuns: 500 },
  );
});

test('a hand-over moves just its paths, and loses none', () => {
  const paths = fc.array(
    fc.array(fc.constantFrom('f:a', 'f:b', 'k:{"name":"c"}'), { minLength: 1, maxLength: 3 }),
    { minLength: 1 },
  );
  const ids = (all: readonly (readonly string[])[]) => new Set(all.map(String));
  fc.assert(
    fc.property(paths, paths, (theirs, moved) => {
      expect(ids(pathsOf(toFields(theirs)))).toEqual(ids(theirs));
      const entries = handedOver(
        [{ manager: 'them', operation: 'Update', fieldsV1: toFields(theirs) }],
        moved,
        { manager: 'us', apiVersion: 'v1' },
      );
      const owned = (manager: string) =>
        ids(pathsOf(entries.find((each) => each.manager === manager)?.fieldsV1 as any));
      expect(owned('us')).toEqual(ids(moved));
      expect(owned('them')).toEqual(ids(theirs.filter((path) => !ids(moved).has(String(path)))));
    }),
    { seed: 11, numRuns: 200 },
  );
});
