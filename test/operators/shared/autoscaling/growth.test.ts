import { parseQuantity, PersistentVolumeClaim, StatefulSet } from 'cdk8s-operator-kit';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { monitorServer, type ServerStatus } from '../../../../operators/shared/server.js';

const names: any = { workload: 'demo', claim: 'demo-data' };
const autoscaling = { mode: 'Apply', interval: '1s', storage: { max: '1Pi' } } as const;
const spec = { storage: { size: '32Mi' }, autoscaling };
const workload = { metadata: { uid: 'workload' }, spec: { template: { spec: { containers: [] } } } };
const pod = {
  metadata: { ownerReferences: [{ uid: 'workload', controller: true }] },
  spec: { containers: [{ name: 'server', ports: [{ containerPort: 1 }] }] },
  status: { podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] },
};

/** A Prometheus on a volume, and the claims that its controller asked for though the volume had room. */
function world() {
  let [requested, capacity, isFull] = ['32Mi', '32Mi', false];
  const writes = { failed: 0, stored: 0 };
  const needless: string[] = [];
  let status: ServerStatus | undefined;
  const claim = () => ({
    metadata: { resourceVersion: `${requested} ${capacity}` },
    spec: { resources: { requests: { storage: requested } } },
    status: { phase: 'Bound', capacity: { storage: capacity } },
  });
  const events = {
    fill: () => (isFull = true),
    write: () => writes[isFull ? 'failed' : 'stored']++,
    wait: () => vi.setSystemTime(Date.now() + 30_000),
    expand: () => requested !== capacity && ([capacity, isFull] = [requested, false]),
    resizeByHand: () => (requested = `${parseQuantity(requested) / 2 ** 20 + 32}Mi`),
  };
  const claims = {
    async edit(seen: any, change: (draft: unknown) => void) {
      if (seen.metadata.resourceVersion !== claim().metadata.resourceVersion) throw new Error('Conflict');
      change(seen);
      requested = seen.spec.resources.requests.storage;
      if (!isFull) needless.push(requested);
    },
  };
  const pass = {
    child: (kind: unknown) => (kind === PersistentVolumeClaim ? claim() : kind === StatefulSet && workload),
    event: () => undefined,
    requeueAfter: () => undefined,
    signal: new AbortController().signal,
  };
  const happen = (some: Event[]) => some.forEach((name) => events[name]());
  async function run({ before = [], during = [], answers = true }: Partial<Step>) {
    happen(before);
    const read = async () => {
      const usage = { memory: 0, disk: 0, writes: { ...writes } };
      happen(during);
      if (answers) return usage;
      throw new Error('no answer');
    };
    status = await monitorServer(
      { metadata: {} as any, status },
      { spec, names, status: status?.autoscaling },
      { read, probesVolume: false },
      { pods: { get: () => pod }, claims } as any,
      pass as any,
    ).catch((error) => (expect(error.message).toBe('Conflict'), status));
  }
  return { run, needless, size: () => parseQuantity(requested) };
}

const event = fc.constantFrom('fill', 'write', 'wait', 'expand', 'resizeByHand');
type Event = typeof event extends fc.Arbitrary<infer Name> ? Name : never;
type Step = { before: Event[]; during: Event[]; answers: boolean };
const step = fc.record({
  before: fc.array(event, { maxLength: 4 }),
  during: fc.array(event, { maxLength: 2 }),
  answers: fc.boolean(),
});

test('a volume grows whenever it is full, and never for having been full at a smaller size', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const property = fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
    const { run, needless, size } = world();
    for (const each of [...steps, { before: ['expand'] as Event[] }]) await run(each);
    const before = size();
    await run({ before: ['expand'] });
    await run({ before: ['wait', 'fill', 'write'] });
    expect(needless).toEqual([]);
    expect(size()).toBeGreaterThan(before);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
