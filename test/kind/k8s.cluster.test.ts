// Kubernetes' own types in a kind, as kubebuilder's CronJob has them.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import { afterAll, expect, test } from 'vitest';
import { Manifest, OperatorChart } from '../../constructs/index.js';
import { builtInSchemas } from '../../scripts/built-in-schemas.js';
import { awaitServed } from '../../src/control-plane/fixtures.js';
import { defineController, defineKind, defineOperator, Job, Pod, schema, z } from '../../src/index.js';
import { admit } from '../../src/kind/validate/admit.js';
import { runPass } from '../../testing/run-pass.js';
import { writerIn } from '../runtime/webhooks/writers.js';
import { usePlane } from '../support/plane.js';
import { objectOfKind, verdict } from './server.js';

const Batch = defineKind({
  group: 'k8s.example.com',
  version: 'v1',
  kind: 'Batch',
  spec: z.object({
    jobTemplate: schema.k8s('JobTemplateSpec').optional(),
    before: schema.k8s('PodTemplateSpec').optional(),
    after: schema.k8s('PodTemplateSpec').optional(),
    claim: schema.immutable(schema.k8s('PersistentVolumeClaimSpec')).optional(),
    env: z.array(schema.k8s('EnvVar')).optional(),
  }),
  status: z.object({ active: z.array(schema.k8s('ObjectReference')).optional() }),
});
const controller = defineController(Batch, {
  owns: [Job],
  render(chart, { metadata, spec: { jobTemplate } }) {
    if (jobTemplate)
      new Manifest(chart, 'job', Job, {
        ...jobTemplate,
        metadata: { ...jobTemplate.metadata, name: metadata.name },
      });
  },
});
const operator = defineOperator({ name: 'batches', controllers: [controller] });

const plane = usePlane({ controllerManager: false, crowd: false });
const folder = mkdtempSync(join(tmpdir(), 'opkit-k8s-'));
afterAll(() => rmSync(folder, { recursive: true }));

function apply(object: object, ...flags: string[]) {
  const file = join(folder, 'object.json');
  writeFileSync(file, JSON.stringify(object));
  return plane.kubectl(['apply', '-f', file, ...flags]);
}

// As `kubectl create --dry-run` and Helm charts write one.
const template = {
  metadata: { creationTimestamp: null, labels: { team: 'a' }, annotations: { 'example.com/note': 'b' } },
  spec: {
    restartPolicy: 'Never',
    tolerations: [{ operator: 'Exists', effect: '' }],
    containers: [
      {
        name: 'a',
        image: 'a:1',
        ports: [{ containerPort: 80 }],
        resources: { limits: { cpu: 2, memory: '1Gi' } },
      },
    ],
  },
};

plane.beforeAll(async () => {
  const items = Testing.synth(new OperatorChart(Testing.app(), 'a', { operator, image: 'a:1' }));
  await apply({ apiVersion: 'v1', kind: 'List', items });
  await awaitServed(plane, [Batch.crd()]);
});

test('a CRD with three Pod templates applies with plain kubectl, and has room for more fields', async () => {
  const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/batches.k8s.example.com';
  const { annotations } = (await plane.request<any>('GET', path)).metadata;
  const size = annotations['kubectl.kubernetes.io/last-applied-configuration'].length;
  expect(size).toBeGreaterThan(150_000);
  expect(size).toBeLessThan(215_000);
});

test('the API server stores what the kit expects, with its labels and annotations', async () => {
  const spec = { before: template, jobTemplate: { metadata: template.metadata, spec: { template } } };
  const stored = (await verdict(plane, Batch, spec, 'Strict')).spec;
  expect(stored).toEqual(admit(Batch, { spec }).value.spec);
  for (const { metadata } of [stored.before, stored.jobTemplate, stored.jobTemplate.spec.template])
    expect(metadata).toEqual({ labels: { team: 'a' }, annotations: { 'example.com/note': 'b' } });
});

test('a template cannot name another namespace for the child', async () => {
  const spec = { jobTemplate: { metadata: { namespace: 'kube-system' } } };
  expect((await verdict(plane, Batch, spec)).spec).toEqual({ jobTemplate: { metadata: {} } });
});

test('two managers each keep their container', async () => {
  for (const name of ['one', 'two']) {
    const spec = { before: { spec: { containers: [{ name, ports: [{ containerPort: 80 }] }] } } };
    await apply(objectOfKind(Batch, spec, 'shared'), '--server-side', `--field-manager=${name}`);
  }
  const names = await plane.kubectl([
    'get',
    'batch/shared',
    '-o=jsonpath={.spec.before.spec.containers[*].name}',
  ]);
  expect(names).toBe('one two');
});

test('while the operator is down, only a writer who may create Pods can give a template', async () => {
  const writer = await writerIn(plane, await plane.namespace(), ['batches-batch-editor-role']);
  const spec = { jobTemplate: { spec: { template } } };
  await expect
    .poll(() => writer.create(Batch, spec))
    .toContain('spec.jobtemplate.spec.template.needs-create-pods');
  expect(await writer.create(Batch, { env: [{ name: 'A', value: 'b' }] })).toBe('');
  const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } }];
  expect(await writer.create(Batch, { env })).toContain('needs-get-secrets');
  await writer.grant([['create', Pod]]);
  expect(await writer.create(Batch, spec)).toBe('');
});

test('a template becomes a child as it is', async () => {
  const resource = { metadata: { name: 'one' }, spec: { jobTemplate: { spec: { template } } } };
  const [job] = (await runPass(controller, { resource } as never)).children;
  const path = '/apis/batch/v1/namespaces/default/jobs?dryRun=All&fieldValidation=Strict';
  expect(
    (await plane.request<any>('POST', path, { ...job, metadata: { name: 'one' } })).spec.template,
  ).toMatchObject({
    metadata: { labels: { team: 'a' } },
    spec: { containers: [{ resources: { limits: { cpu: '2' } } }] },
  });
});

test("the committed schemas are the API server's", async (context) => {
  const minor = plane.version.split('.', 2).join('.');
  context.skip(
    !readFileSync('src/kube/type-names.ts', 'utf8').includes(`Kubernetes ${minor}:`),
    'another version',
  );
  for (const [path, text] of Object.entries(await builtInSchemas(plane)))
    expect(readFileSync(path, 'utf8')).toBe(text);
});
