// The one rule for status.
import {
  ConfigMap,
  defineController,
  defineKind,
  Deployment,
  externalKind,
  progressing,
  ready,
  TerminalError,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import { describe, expect, test } from 'vitest';
import { workload } from '../scripted.js';

const names = { group: 'test.opkit.dev', version: 'v1', kind: 'Bucket' };
const text = z.string().optional();
const Bucket = defineKind({ ...names, spec: z.object({}), status: z.object({ id: text, phase: text }) });
const Kept = externalKind({ ...names, plural: 'buckets' });
const condition = (type: string) => ({ type, status: 'True', reason: 'Because' }) as const;
const refuse = () => {
  throw new TerminalError('NoGood', 'it cannot work');
};

describe.each([
  ['a kind of its own', Bucket],
  ['a kept CRD', Kept],
])('%s', (_name, kind: any) => {
  /** What a pass with these functions leaves of a status with an id, a condition of its own, and one of another. */
  async function after(functions: object) {
    const metadata = { name: 'logs' };
    const run = (props: any, resource: object, after?: any) =>
      runPass(defineController(kind, { writesStatus: true, ...props }), {
        resource: { metadata, spec: {}, ...resource },
        after,
      });
    const theirs = { ...condition('Approved'), message: '', lastTransitionTime: '2020-01-01T00:00:00Z' };
    const first = await run(
      {
        reconcile: (self: any) =>
          ready({ id: 'b-1', conditions: [...self.status.conditions, condition('Synced')] }),
      },
      { status: { conditions: [theirs] } },
    );
    const { conditions, observedGeneration, ...fields } = (await run(functions, {}, first)).status as any;
    return [
      fields,
      conditions
        .map(({ type }: any) => type)
        .sort()
        .join(' '),
    ];
  }
  const interim = (end: () => unknown) => async (_self: any, _uses: any, pass: any) => {
    await pass.writeStatus({ id: 'b-2', conditions: [condition('Copying')] });
    return end();
  };
  const rollingOut = (scope: any) => {
    new Manifest(scope, 'web', Deployment, { metadata: { name: 'web' }, ...workload() });
    return { phase: 'new' };
  };

  test.each<[string, object, object, string]>([
    [
      'ready states the whole',
      { reconcile: () => ready({ phase: 'new' }) },
      { phase: 'new' },
      'Approved Ready',
    ],
    [
      'so it does while children roll out',
      { owns: [Deployment], render: rollingOut },
      { phase: 'new' },
      'Approved Ready',
    ],
    ['no status says nothing of the fields', { reconcile() {} }, { id: 'b-1' }, 'Approved Ready'],
    [
      'waiting lays its fields over',
      { reconcile: () => waiting('Slow', '', { phase: 'new' }) },
      { id: 'b-1', phase: 'new' },
      'Approved Ready Synced',
    ],
    [
      'so does progressing',
      {
        owns: [ConfigMap],
        render: () => progressing('Slow', '', { phase: 'new' }),
        reconcile: () => ready({}),
      },
      { id: 'b-1', phase: 'new' },
      'Approved Ready Synced',
    ],
    [
      'and a refusal after render',
      { owns: [ConfigMap], render: () => ({ phase: 'new' }), reconcile: refuse },
      { id: 'b-1', phase: 'new' },
      'Approved Ready Stalled Synced',
    ],
    [
      'and the status function',
      { reconcile: refuse, status: () => ({ phase: 'new' }) },
      { id: 'b-1', phase: 'new' },
      'Approved Ready Stalled Synced',
    ],
    [
      'and monitor, which runs after a refusal',
      { owns: [ConfigMap], render: refuse, monitor: () => ({ phase: 'new' }) },
      { id: 'b-1', phase: 'new' },
      'Approved Ready Stalled Synced',
    ],
    [
      'undefined removes a field',
      { reconcile: () => waiting('Slow', '', { id: undefined }) },
      {},
      'Approved Ready Synced',
    ],
    [
      'writeStatus survives ready',
      { reconcile: interim(() => ready({ phase: 'new' })) },
      { id: 'b-2', phase: 'new' },
      'Approved Copying Ready',
    ],
    ['and no status', { reconcile: interim(() => undefined) }, { id: 'b-2' }, 'Approved Copying Ready'],
    [
      'and the status function too',
      { reconcile: interim(() => ready({})), status: () => ({}) },
      { id: 'b-2' },
      'Approved Copying Ready',
    ],
    ['and a refusal', { reconcile: interim(refuse) }, { id: 'b-2' }, 'Approved Copying Ready Stalled Synced'],
    [
      "an author's reason is only text",
      { reconcile: () => waiting('RolloutStuck') },
      { id: 'b-1' },
      'Approved Ready Synced',
    ],
  ])('%s', async (_what, functions, fields, conditions) => {
    expect(await after(functions)).toEqual([fields, conditions]);
  });
});
