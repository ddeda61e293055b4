import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connect, Deployment } from 'cdk8s-operator-kit/client';
import { inStep } from '../../src/converge/drift.js';
import { ServerWriter } from '../../src/converge/writer.js';
import { pathsOf } from '../../src/kube/managed-fields.js';
import { usePlane } from '../support/plane.js';

const plane = usePlane({ controllerManager: false });

const word = fc.constantFrom('a', 'b', 'c');
const some = <T>(item: fc.Arbitrary<T>, selector: (item: T) => unknown) =>
  fc.uniqueArray(item, { selector, maxLength: 2 });
const partial = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true }) as fc.Arbitrary<any>;
const map = fc.dictionary(word, word, { noNullPrototype: true });
const container = partial(
  {
    name: word,
    image: word,
    args: fc.array(word, { maxLength: 2 }),
    env: some(partial({ name: word, value: word }, 'name'), (each) => each.name),
    ports: some(
      partial({ containerPort: fc.constantFrom(80, 81) }, 'containerPort'),
      (each) => each.containerPort,
    ),
    resources: partial({ requests: partial({ cpu: fc.constantFrom('0.5', '500m', '1', 2) }) }),
    securityContext: partial({
      allowPrivilegeEscalation: fc.boolean(),
      capabilities: partial({ drop: fc.constant(['ALL']) }),
    }),
  },
  'name',
  'image',
);
const podSpec = partial(
  {
    containers: fc.uniqueArray(container, { selector: (each) => each.name, minLength: 1, maxLength: 2 }),
    hostIPC: fc.boolean(),
    automountServiceAccountToken: fc.boolean(),
    nodeSelector: map,
    tolerations: fc.array(partial({ key: word }, 'key'), { maxLength: 2 }),
    volumes: some(
      partial({ name: word, emptyDir: fc.constant({}) }, 'name', 'emptyDir'),
      (each) => each.name,
    ),
  },
  'containers',
);

function deploymentOf(name: string, spec: any, more = {}) {
  const labels = { app: 'web' };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, labels },
    spec: { ...more, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

// The server is the judge: a child is in step just when applying it again would change nothing.
test.each(['applied', 'created'])(
  'drift in what was %s is seen just when an apply would mend it',
  async (how) => {
    const namespace = await plane.namespace();
    const client = connect({ kubeconfig: plane.kubeconfig });
    const deployments = client.resource(Deployment, namespace);
    const seen = { inStep: 0, drifted: 0 };
    let count = 0;
    await fc.assert(
      fc.asyncProperty(
        podSpec,
        podSpec,
        fc.subarray(['containers', 'automountServiceAccountToken', 'nodeSelector', 'tolerations', 'volumes']),
        async (ours, theirs, taken) => {
          const desired = deploymentOf(`web-${count++}`, ours);
          // Format 1 created only what a create puts on record, which leaves out most of what is empty or false.
          fc.pre(
            how === 'applied' || !/"hostIPC":false|(?<!"emptyDir":)(\[\]|\{\})/.test(JSON.stringify(desired)),
          );
          const apply = (dryRun: boolean) =>
            deployments.apply(desired, { fieldManager: 'us', force: true, dryRun });
          const edited: any = await (how === 'applied'
            ? apply(false)
            : deployments.create(desired, { fieldManager: 'us' }));
          for (const field of taken) edited.spec.template.spec[field] = theirs[field];
          const live = await deployments.update(edited, { fieldManager: 'them' });

          const entry = live.metadata.managedFields!.find(({ manager }) => manager === 'us');
          const verdict = inStep(desired, live, entry, true);
          expect(verdict, JSON.stringify([desired, live])).toBe(
            isDeepStrictEqual((await apply(true)).spec, live.spec),
          );
          seen[verdict ? 'inStep' : 'drifted']++;
        },
      ),
      { seed: 3, numRuns: 120 },
    );
    await client.close();
    expect(Math.min(seen.inStep, seen.drifted)).toBeGreaterThan(20);
  },
);

test('an object whose fields are handed over ends as an applied one would, and a dry run foresees it', async () => {
  const client = connect({ kubeconfig: plane.kubeconfig, fieldManager: 'us' });
  const namespace = await plane.namespace();
  const deployments = client.resource(Deployment, namespace);
  // The order of a merged list's items depends on its history, and an emptied struct may stay or go.
  const sorted = ({ spec }: any) =>
    JSON.parse(JSON.stringify(spec), (_key, value) => {
      if (Array.isArray(value))
        return value.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
      return JSON.stringify(value) === '{}' ? undefined : value;
    });
  const retagged = (spec: any) => ({
    ...spec,
    containers: spec.containers.map((each: any) => ({ ...each, image: 'new' })),
  });
  let count = 0;
  await fc.assert(
    fc.asyncProperty(podSpec, fc.option(podSpec, { freq: 3 }), async (first, second) => {
      const name = `web-${count++}`;
      const [before, after] = [deploymentOf(name, first), deploymentOf(name, second ?? retagged(first))];
      const wanted = sorted(await deployments.apply(after, { dryRun: true }));
      const { metadata } = await deployments.create(before, { fieldManager: 'them' });

      const handOver = pathsOf(metadata.managedFields![0]!.fieldsV1 as any);
      const write = {
        kind: Deployment,
        metadata: { name, namespace },
        object: after,
        handOver,
        manager: 'us',
      };
      for (const dryRun of [true, false]) {
        const written = await new ServerWriter(client, { dryRun }).send({
          ...write,
          verb: 'apply',
          force: false,
        });
        expect(sorted(written), `dry run: ${dryRun}`).toEqual(wanted);
      }
    }),
    { seed: 5, numRuns: 60 },
  );
  await client.close();
});
