import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { causesOf } from '../../../cli/why/causes.js';
import { withoutOutput } from '../../../cli/why/events.js';
import { asJson, asText } from '../../../cli/why/print.js';
import type { Report } from '../../../cli/why/report.js';
import { Pod } from '../../../src/kube/built-in.js';
import { externalKind } from '../../../src/kube/kind.js';

const pod = (name: string, more = {}) =>
  ({ kind: 'Pod', name, state: 'ready', children: [], ...more }) as const;

function reportWith(text: string): Report {
  const object = { kind: 'Pod', name: text };
  return {
    ready: false,
    causes: [{ reason: text, object, message: text, advice: text }],
    resource: {
      kind: 'Task',
      name: text,
      state: 'stuck',
      children: [pod(text, { state: 'stuck', message: text, contested: [text] })],
    },
    operator: { name: text, namespace: text, state: 'up', message: text },
    events: [{ object, reason: text, message: text, count: 1, last: text }],
    unread: [text],
  };
}

test('no text adds a line or a control character, and JSON gives it back unchanged', () => {
  const unit = fc.oneof(
    fc.constantFrom('\x1b', '\n', '\r', '\x7f', '\x9b', '\u202e', '\u2028', '\u{e0041}', '\\'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const lines = asText(reportWith('plain')).split('\n').length;
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const report = reportWith(text);
      expect(asText(report).split('\n')).toHaveLength(lines);
      expect(asText(report).replaceAll('\n', '') + asJson(report)).not.toMatch(/[\p{Cc}\p{Cf}\u2028]/u);
      expect(JSON.parse(asJson(report, 2))).toEqual(report);
    }),
    { seed: 1 },
  );
});

test('the last pass tells what the status cannot', () => {
  const metadata = { name: 'a', uid: 'a', resourceVersion: '1', generation: 2 };
  const live = { apiVersion: 'example.com/v1', kind: 'Task', metadata, status: { observedGeneration: 1 } };
  const kind = externalKind({ group: 'example.com', version: 'v1', kind: 'Task', plural: 'tasks' });
  const root = { kind, live, state: 'progressing', warnings: [], children: [] } as const;
  const pass: any = {
    result: { state: 'failed', reason: 'ReconcileError', message: 'a webhook denied the status' },
    selfTriggering: [{ object: { kind: 'ConfigMap', name: 'a' }, fields: ['data.now'] }],
  };
  expect(
    causesOf({ root, unseen: true, partial: false, missingRights: [], cluster: [], passes: [pass] }),
  ).toMatchObject([
    { reason: 'ReconcileError', message: expect.stringContaining('a webhook denied the status') },
    { reason: 'Unseen' },
    { reason: 'SelfTriggering', message: expect.stringContaining('data.now of ConfigMap a') },
  ]);
});

test('of many children, the one that is not ready is shown', () => {
  const children = Array.from({ length: 500 }, (_, index) =>
    pod(`web-${index}`, index === 400 && { state: 'stuck' }),
  );
  const text = asText({
    ready: false,
    causes: [],
    resource: pod('web', { children }),
    events: [],
    unread: [],
  });
  expect(text).toMatch(/├─ Pod web-400 +stuck\n└─ 488 more +488 of them ready$/);
});

test.for([
  ['Readiness probe failed: hunter2 is wrong\n', 'Readiness probe failed: [output withheld]'],
  [
    'Startup probe warning: Probe terminated redirects, Response body: hunter2',
    'Startup probe warning: [output withheld]',
  ],
  [
    'Exec lifecycle hook ([login]) for Container "main" failed - message: "hunter2"',
    'Exec lifecycle hook [output withheld]',
  ],
  [
    'runc create failed: invalid environment variable "KEY=hunter2"',
    'runc create failed: invalid environment variable [output withheld]',
  ],
  ['Liveness probe failed: HTTP probe failed with statuscode: 503'],
  ['Readiness probe failed: Get "http://127.0.0.1:80/": dial tcp 127.0.0.1:80: connect: connection refused'],
  ['Back-off restarting failed container main'],
])('an Event keeps only what the kubelet itself says: %s', ([message, shown = message]) => {
  expect(withoutOutput(message!)).toBe(shown);
});

describe("what the resource's status knows", () => {
  const kind = externalKind({ group: 'example.com', version: 'v1', kind: 'Task', plural: 'tasks' });
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'a', uid: 's', controller: true },
  ];
  const branch = (live: object, more: object): any => ({ warnings: [], children: [], live, ...more });
  function causes(status: object, trouble?: object) {
    const live = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a-0', ownerReferences } };
    const children = trouble
      ? [branch(live, { kind: Pod, state: 'stuck', explained: true, ...trouble })]
      : [];
    const root = branch(
      {
        apiVersion: 'example.com/v1',
        kind: 'Task',
        metadata: { name: 'a' },
        status: { childKinds: [], ...status },
      },
      { kind, state: trouble ? 'stuck' : 'ready', children },
    );
    return causesOf({ root, unseen: false, partial: false, missingRights: [], cluster: [] });
  }

  test('a warning is a cause, though it is ready', () => {
    expect(causes({ warnings: ['The last backup failed', 5] })).toMatchObject([
      { message: 'The last backup failed' },
    ]);
  });

  test("a crash has the container's last line", () => {
    const message = 'container main exited with code 1';
    const stated = `StatefulSet shop/a: Pod a-0: ${message}: Bad file format`;
    const conditions = [{ type: 'Ready', status: 'False', reason: 'RolloutStuck', message: stated }];
    expect(causes({ conditions }, { message, symptom: 'Crashing' })).toMatchObject([
      { message: `${message}: Bad file format` },
    ]);
  });

  test.for([
    [{}, /^Raise the memory limit/],
    [{ applied: '1Gi', reason: 'Resizing' }, /^Autoscaling sets its memory/],
    [{ applied: '1Gi', reason: 'AtMaximum' }, /^Raise autoscaling.memory.max/],
  ] as const)('the advice after an OOM kill heeds the autoscaling of %j', ([memory, advice]) => {
    const [cause] = causes({ autoscaling: { memory } }, { message: 'was OOMKilled', symptom: 'OOMKilled' });
    expect(cause!.advice).toMatch(advice);
  });

  test('is printed if no cause has it', () => {
    const resource = pod('a', { reason: 'Progressing', message: 'Set a class. It is not bound' });
    const cause = { reason: 'A', object: resource, message: 'It is not bound', advice: '' };
    const text = asText({ ready: false, causes: [cause], resource, events: [], unread: [] });
    expect(text).toContain('Its status says:\n  Set a class.');
  });
});
