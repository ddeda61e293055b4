import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { beforeEach, expect, test } from 'vitest';
import { withSynth } from '../../cli/project.js';
import { createApi, createWebhook } from '../../cli/scaffold/create.js';
import { isGuard } from '../../src/controller/authorize-path.js';
import { kindNames } from '../../cli/scaffold/names.js';
import { readManifests } from '../../src/apply/index.js';
import { filesOf, newProject, quiet, read, useSource, write } from './support.js';

let root: string;
let warnings: ReturnType<typeof quiet>;
beforeEach(async () => {
  warnings = quiet();
  root = await newProject();
});

const website = { group: 'apps', version: 'v1', kind: 'Website', controller: true };

async function synthesized() {
  useSource(root);
  const entries = await withSynth(root, {}, (folder) => readManifests(folder, { recursive: true }));
  return entries.map(({ object }) => object as any);
}

test('a project with no kind synthesizes', async () => {
  expect((await synthesized()).map(({ kind }) => kind)).toContain('Deployment');
});

test('kinds, controllers, samples and webhooks are wired in, whatever the kind is called', async () => {
  createApi(root, { ...website, kind: 'Service', group: 'serving.example.com' });
  createApi(root, { ...website, kind: 'Redis', plural: 'redis', domain: 'other.org' });
  createApi(root, { ...website, kind: 'Class', version: 'v2beta1', scope: 'cluster', controller: false });
  createWebhook(root, { kind: 'Service', validation: true });
  createWebhook(root, { kind: 'Class', group: 'apps', version: 'v2beta1', defaulting: true });

  const objects = await synthesized();
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  expect(
    all('CustomResourceDefinition')
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(['classes.apps.example.com', 'redis.apps.other.org', 'services.serving.example.com']);
  expect(all('Class')).toMatchObject([{ apiVersion: 'apps.example.com/v2beta1' }]);
  expect(all('CustomResourceDefinition').filter(({ spec }) => spec.scope === 'Cluster')).toMatchObject([
    { spec: { names: { kind: 'Class' } } },
  ]);
  const hooked = (kind: string) =>
    all(kind)[0]
      .webhooks.filter((each: any) => !isGuard(each))
      .flatMap((each: any) => each.rules[0].resources);
  expect(hooked('ValidatingWebhookConfiguration')).toEqual(['services']);
  expect(all('ValidatingWebhookConfiguration')[0].webhooks.find(isGuard).name).toMatch(
    /^spec.image.needs-create-pods/,
  );
  expect(hooked('MutatingWebhookConfiguration')).toEqual(['classes']);
  expect(read(root, 'operators/operator.ts')).toMatch(
    /controllers: \[\s+serviceController,\s+redisController,\s+\]/,
  );
});

test("an error in the project's code is reported with its place, and no stack", async () => {
  write(root, { 'operators/samples.ts': "export const samples = {};\nthrow new Error('Not today');" });
  await expect(synthesized()).rejects.toThrow(/^main.ts failed: Not today \(at operators\/samples.ts:2\)$/);
});

test('a bad sample is reported with its field and its own place', async () => {
  createApi(root, { ...website, kind: 'Redis' });
  write(root, {
    'operators/samples.ts': `import { Manifest } from 'cdk8s-operator-kit/constructs';
import { Redis } from './redis/kind.js';
const bad = { metadata: { name: 'bad' }, spec: { image: 'a', replicas: -3 } };
export const samples = { redis: (scope) => new Manifest(scope, 'bad', Redis, bad) };`,
  });
  await expect(synthesized()).rejects.toThrow(
    /Redis bad: spec.replicas is -3; use 0 to 100 \(at operators\/samples.ts:4\)$/,
  );
});

test.each([
  ['HTTPRoute', 'http-route', 'httpRoute'],
  ['MyCustomResource1', 'my-custom-resource1', 'myCustomResource1'],
  ['S3Bucket', 's3-bucket', 's3Bucket'],
  ['IPs', 'ips', 'ips'],
])('%s is in %s', (kind, folder, prefix) => expect(kindNames(kind)).toMatchObject({ folder, prefix }));

test.each([
  [{ kind: 'website' }, '--kind is "website"; use up to 59 letters and digits, starting with a capital'],
  [{ kind: 'List' }, '--kind is "List", which kubectl or cdk8s takes for something else'],
  [{ kind: 'Constructor' }, 'takes for something else'],
  [{ kind: '../Up' }, '--kind is "../Up"'],
  [{ kind: 'A'.repeat(60) }, 'up to 59'],
  [{ kind: 'Blog', group: 'my_apps' }, '--group is "my_apps.example.com"; use a lower-case domain'],
  [{ kind: 'Blog', group: '' }, '--group is ".example.com"'],
  [{ kind: 'Blog', group: 'a'.repeat(240) }, 'use up to 253'],
  [{ kind: 'Blog', version: 'v1alpha' }, '--version is "v1alpha"; use the form v1, v1beta1 or v1alpha1'],
  [{ kind: 'Blog', plural: 'Blogs' }, '--plural is "Blogs"; use up to 63 lower-case'],
  [{ kind: 'Blog', plural: 'websites' }, "has plural: 'websites' already"],
  [{ kind: 'WebsiteList' }, "has kind: 'Website' already"],
  [{ kind: 'Websites' }, "has plural: 'websites' already"],
  [{ kind: 'Blog', plural: 'website' }, "has kind: 'Website' already"],
  [{ kind: 'Blog', scope: 'global' }, '--scope is "global"; use Namespaced or Cluster'],
  [{ scope: 'Cluster' }, 'has Website with the scope Namespaced, not Cluster'],
  [{ kind: 'WebSite' }, "has kind: 'Website' already"],
  [{ kind: 'WEBSITE' }, 'does not export WEBSITE'],
  [{ version: 'v2' }, 'add a version there with withVersion'],
  [{ group: 'other' }, 'cannot hold two kinds of one name'],
  [{}, 'operators/website/controller.ts exists already'],
  [{ controller: false }, 'operators/website/kind.ts exists already'],
])('create api with %j is refused, and changes nothing', (more, message) => {
  createApi(root, website);
  const before = filesOf(root);
  expect(() => createApi(root, { ...website, ...more })).toThrow(message);
  expect(filesOf(root)).toEqual(before);
});

test.each([
  [{ 'constructs/website-workload.ts': 'mine' }, 'constructs/website-workload.ts exists already'],
  [
    { 'operators/kinds.ts': "import { Website } from 'x';\nexport const kinds = [];" },
    'uses the name Website',
  ],
])("a user's %j is not overwritten", (files, message) => {
  write(root, files);
  const before = filesOf(root);
  expect(() => createApi(root, website)).toThrow(message);
  expect(filesOf(root)).toEqual(before);
});

test("a kind may be called as another's list is only in another group", () => {
  createApi(root, { ...website, kind: 'AccessList' });
  expect(() => createApi(root, { ...website, kind: 'Access' })).toThrow("has kind: 'AccessList' already");
  createApi(root, { ...website, kind: 'Access', group: 'other' });
});

test('a project that lacks cdk8s-plus is told to install it', () => {
  createApi(root, website);
  expect(warnings).not.toHaveBeenCalledWith(expect.stringContaining('cdk8s-plus-28'));
  write(root, { 'package.json': read(root, 'package.json').replace(/"cdk8s-plus-28".*/, '') });
  createApi(root, { ...website, kind: 'Blog' });
  expect(warnings).toHaveBeenCalledWith(expect.stringContaining('run "npm install cdk8s-plus-28"'));
});

test('moving the generated workload changes nothing in its objects', async () => {
  createApi(root, website);
  useSource(root);
  const { WebsiteWorkload } = await import(join(root, 'constructs/website-workload.ts'));
  const at = (id: string) => {
    const chart = new Chart(new App(), id);
    new WebsiteWorkload(chart, id, { name: 'shop', image: 'a:1', replicas: 0, port: 80 });
    return chart.toJson();
  };
  expect(at('here')).toMatchObject([
    { metadata: { name: 'shop' }, spec: { replicas: 0 } },
    { kind: 'Service' },
  ]);
  expect(at('there')).toEqual(at('here'));
});

test('a webhook needs its kind, and is added once', () => {
  expect(() => createWebhook(root, { kind: 'Website' })).toThrow('with "opkit create api" first');
  createApi(root, website);
  createWebhook(root, { kind: 'Website' });
  expect(read(root, 'operators/website/webhook.ts')).toMatch(/default\([^]*validate\(/);
  expect(() => createWebhook(root, { kind: 'Website' })).toThrow('webhook.ts exists already');
});

test('a controller can be added later, and leaves the edited kind alone', () => {
  createApi(root, { ...website, controller: false });
  const edited = read(root, 'operators/website/kind.ts').replace('image:', 'picture:');
  write(root, { 'operators/website/kind.ts': edited });
  createApi(root, website);
  expect(read(root, 'operators/website/kind.ts')).toBe(edited);
  expect(read(root, 'operators/website/controller.ts')).toContain('owns: []');
  expect(read(root, 'operators/operator.ts')).toMatch(/controllers: \[\s+websiteController,/);
});

test('after its files are deleted, a kind can be made again and is wired in once', () => {
  createApi(root, website);
  const before = filesOf(root);
  for (const path of ['operators/website', 'test/website', 'constructs/website-workload.ts']) {
    rmSync(join(root, path), { recursive: true });
  }
  createApi(root, website);
  expect(filesOf(root)).toEqual(before);
});

test('where a list is computed, the file is left alone and the user is told what to add', () => {
  const mine = 'export const operator = defineOperator(settings());\n';
  write(root, { 'operators/operator.ts': mine });
  createApi(root, website);
  expect(read(root, 'operators/operator.ts')).toBe(mine);
  expect(warnings).toHaveBeenCalledWith(
    expect.stringContaining('Add websiteController, from operators/website/controller.ts, yourself'),
  );
});
