import { Deployment, externalKind, Job, Pod, rolloutOf } from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { recentlyCrashedUntil, troubleOf } from '../../src/kube/pod-trouble.js';
import { healthOf } from '../../src/runtime/pass/pod-health.js';

const Widget = externalKind({ group: 'example.com', version: 'v1', kind: 'Widget', plural: 'widgets' });
const judge = (kind: any, status: object, spec = {}) =>
  rolloutOf(kind, { metadata: { generation: 1 }, spec, status } as any);
const seen = (...conditions: object[]) => ({ observedGeneration: 1, conditions });
const quota = {
  type: 'ReplicaFailure',
  status: 'True',
  message: 'pods "web-1-x" is forbidden: exceeded quota: small',
};

test.each([
  ['no pass yet', Widget, { observedGeneration: -1 }, 'progressing'],
  [
    'Reconciling',
    Widget,
    seen({ type: 'Reconciling', status: 'True' }, { type: 'Ready', status: 'True' }),
    'progressing',
  ],
  ['Stalled', Widget, seen({ type: 'Stalled', status: 'True', message: 'no' }), 'stuck'],
  [
    'Stalled on an earlier spec',
    Widget,
    { ...seen({ type: 'Stalled', status: 'True' }), observedGeneration: 0 },
    'progressing',
  ],
  ['no longer Stalled', Widget, seen({ type: 'Stalled', status: 'False' }), 'ready'],
  ['a condition that is null', Widget, { conditions: [null, { type: 'Ready', status: 'True' }] }, 'ready'],
  ['a quota', Deployment, seen(quota), 'progressing'],
  [
    'a quota past the deadline',
    Deployment,
    seen(quota, { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }),
    'stuck',
  ],
])('%s in a %#', (_name, kind, status, state) => {
  expect(judge(kind, status).state).toBe(state);
});

test('a suspended Job holds nothing up, and a refusal is told without the random name', () => {
  expect(judge(Job, {}, { suspend: true }).state).toBe('ready');
  expect(judge(Deployment, seen(quota)).message).toBe('a Pod is refused: exceeded quota: small');
});

test.each([
  [
    { exitCode: 3, reason: 'Error', message: 'password hunter2 is wrong' },
    'container app exited with code 3',
  ],
  [{ exitCode: 137, reason: 'OOMKilled' }, 'container app was OOMKilled'],
])('a crash loop reads the same at each of its steps', (terminated, message) => {
  const steps = [
    { state: { terminated } },
    { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated } },
    { state: { running: {} }, lastState: { terminated } },
  ];
  for (const step of steps)
    expect(judge(Pod, { containerStatuses: [{ name: 'app', ready: false, ...step }] })).toEqual({
      state: 'stuck',
      message,
    });
});

test('a restarted container has to outlast its last run, unless that was a long one', () => {
  const at = (seconds: number) => new Date(seconds * 1000).toISOString();
  const after = (ran: number) =>
    recentlyCrashedUntil({
      containerStatuses: [
        {
          state: { running: { startedAt: at(1000) } },
          lastState: { terminated: { startedAt: at(0), finishedAt: at(ran) } },
        },
      ],
    } as any);
  expect([after(4), after(900)]).toEqual([1_018_000, 0]);
});

const ended = (name: string, exitCode: number) => ({
  name,
  ready: false,
  state: { terminated: { exitCode } },
});

test('an evicted Pod tells of the eviction, and not of the kill that followed', () => {
  const message = 'The node was low on resource: memory.';
  const status = { phase: 'Failed', reason: 'Evicted', message, containerStatuses: [ended('app', 137)] };
  expect(judge(Pod, status)).toEqual({ state: 'stuck', message });
});

test('an evicted Pod counts against a Deployment only until it is replaced', () => {
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { generation: 1 },
    spec: { selector: {}, template: {} },
    status: seen(),
  };
  const evicted = { metadata: { name: 'a' }, status: { phase: 'Failed', reason: 'Evicted' } };
  const next = { metadata: { name: 'b' }, status: { phase: 'Pending' } };
  const stateWith = (state: 'ready' | 'progressing', ...pods: any[]) =>
    healthOf(deployment as any, { stated: { state }, pods }, Date.now()).state;
  expect(stateWith('progressing', evicted)).toBe('stuck');
  expect(stateWith('progressing', evicted, next)).toBe('progressing');
  expect(stateWith('ready', evicted, next)).toBe('ready');
  expect(stateWith('ready', evicted)).toBe('ready');
});

test('a sidecar that was stopped is not blamed for the container that failed', () => {
  const causeOf = (init: object, main: object) =>
    judge(Pod, {
      phase: 'Failed',
      initContainerStatuses: [ended('proxy', 143), init],
      containerStatuses: [main],
    }).message;
  const waiting = { name: 'app', state: { waiting: { reason: 'PodInitializing' } } };
  expect(causeOf(ended('setup', 0), ended('app', 3))).toBe('container app exited with code 3');
  expect(causeOf(ended('setup', 2), waiting)).toBe('container setup exited with code 2');
});

test('a crash of long ago is not the cause of what is wrong now', () => {
  const ago = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString();
  const restarted = (name: string, ready: boolean, since: number): any => ({
    name,
    ready,
    state: { running: { startedAt: ago(since) } },
    lastState: { terminated: { exitCode: 1, startedAt: ago(since + 5), finishedAt: ago(since) } },
  });
  expect(troubleOf({ containerStatuses: [restarted('app', false, 86_400)] })).toBeUndefined();
  expect(troubleOf({ containerStatuses: [restarted('app', false, 60)] })?.crashed).toBe(true);
  const containerStatuses = [restarted('proxy', true, 60), restarted('app', true, 1)];
  expect(troubleOf({ containerStatuses }, true)?.message).toBe('container app exited with code 1');
});
