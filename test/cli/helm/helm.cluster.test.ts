import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, defineKind, defineOperator, z } from 'cdk8s-operator-kit';
import { Manifest, OperatorChart } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { helmChart } from '../../../cli/helm/chart.js';
import { applicable } from '../../../cli/ownership.js';
import { writePackage } from '../../../cli/packaging/folder.js';
import { operator as dailyJob } from '../../../examples/daily-job/operator.js';
import { operator } from '../../../operators/operator.js';
import { Redis } from '../../../operators/redis/kind.js';
import { isCrd } from '../../../src/kube/groups.js';
import { escapeForGo } from '../../../src/util/go-yaml.js';
import { useClient } from '../../apply/support.js';
import { literalsOf, managerIn } from '../../../cli/packaging/operator-parts.js';
import { configured } from '../../../src/controller/settings.js';
import { readManifests } from '../../../src/manifests/read.js';
import { parseFlags } from '../../../src/runtime/manager/flags.js';
import { operator as tuned } from '../../controller/tuned.js';
import { needs } from '../../support/needs.js';
import { startOperator, until } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { behindService } from '../../runtime/webhooks/site.js';
import { writerIn } from '../../runtime/webhooks/writers.js';
import { copyProject, helm, scratch, synthesized } from '../project.js';

needs('helm');
const plane = usePlane({ controllerManager: false });
const client = useClient(plane);
const folder = scratch();
const get = (path: string) => plane.request<any>('GET', path);

async function succeeds(...args: string[]) {
  const { code, stderr } = await helm(folder, args, plane.kubeconfig);
  expect(code, stderr).toBe(0);
}

test('helm installs, upgrades and uninstalls the chart, and the operator works under it', async () => {
  expect(await copyProject(folder)(['--helm'])).toMatchObject({ code: 0 });
  await succeeds('install', 'opkit', 'helm/opkit', '--set=namespace=ops,image=opkit:2');

  const account = { namespace: 'ops', name: 'opkit-controller-manager', user: '' };
  const args = ['--leader-elect', await behindService(plane, account)];
  const running = await startOperator(plane, operator, account, { args });
  const resources = '/apis/example.my.domain/v1/namespaces/default/mycustomresource1s';
  // Only the webhook makes this cpu acceptable.
  const spec = { elastic_configuration: { cpu: 0.5, memory: '4Gi' } };
  const resource = {
    apiVersion: 'example.my.domain/v1',
    kind: 'MyCustomResource1',
    metadata: { name: 'a' },
    spec,
  };
  await until(() => plane.request('POST', resources, resource));
  await expect.poll(async () => (await get(`${resources}/a`)).status?.observedGeneration).toBe(1);

  const bundle = async () => {
    const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/opkit-webhooks';
    const { metadata, webhooks } = await get(path);
    return [metadata.generation, webhooks[0].clientConfig.caBundle];
  };
  const injected = await bundle();
  await succeeds('upgrade', 'opkit', 'helm/opkit', '--reuse-values', '--set=replicas=2');
  const deployment = `/apis/apps/v1/namespaces/ops/deployments/${account.name}`;
  expect((await get(deployment)).spec).toMatchObject({
    replicas: 2,
    template: { spec: { containers: [{ image: 'opkit:2' }] } },
  });
  await get(`/apis/policy/v1/namespaces/ops/poddisruptionbudgets/${account.name}`);
  expect(await bundle()).toEqual(injected);

  // Narrowed to one namespace, it works there with the flags and the rights that the chart then gives it.
  await running.stop();
  const team = await plane.namespace();
  await succeeds('upgrade', 'opkit', 'helm/opkit', '--reuse-values', `--set=watchNamespaces={${team}}`);
  const flags = (await get(deployment)).spec.template.spec.containers[0].args;
  expect(flags.at(-1)).toBe(`--namespace=${team}`);
  await startOperator(plane, operator, account, { args: [...args, flags.at(-1)] });
  const inTeam = resources.replace('default', team);
  await until(() => plane.request('POST', inTeam, resource));
  await expect.poll(async () => (await get(`${inTeam}/a`)).status?.observedGeneration).toBe(1);
  const outside = plane.request('POST', resources, { ...resource, metadata: { name: 'b' } });
  await expect(outside).rejects.toThrow('spec.elastic_configuration.cpu');
  // A writer's rights are checked outside it too, as that namespace may be watched again.
  const editor = await writerIn(plane, 'default', ['opkit-redis-editor-role']);
  await expect.poll(() => editor.create(Redis, { image: 'mine' })).toContain('spec.image needs create pods');
  const as = `--as=system:serviceaccount:ops:${account.name}`;
  expect((await plane.tryKubectl(['auth', 'can-i', 'list', 'secrets', '-n=default', as])).stdout).toBe(
    'no\n',
  );

  await succeeds('uninstall', 'opkit');
  await expect(get(deployment)).rejects.toMatchObject({ code: 404 });
  expect((await get('/api/v1/namespaces/ops')).status.phase).toBe('Active');
  expect((await get(`${resources}/a`)).spec.elastic_configuration.cpu).toBe('500m');

  // The CRDs and the Namespace that were kept do not stand in the way.
  await succeeds('install', 'opkit', 'helm/opkit', '--set=namespace=ops');
});

test("the operator's own namespace gets the Pod Security of dist/, and one that the user names does not", async () => {
  const levelOf = async (name: string) =>
    (await get(`/api/v1/namespaces/${name}`)).metadata.labels['pod-security.kubernetes.io/enforce'];
  const install = async (name: string, ...args: string[]) => {
    const operator = defineOperator({
      name,
      controllers: [],
      kinds: [
        defineKind({ group: `${name}.example.com`, version: 'v1', kind: 'Gadget', spec: z.object({}) }),
      ],
    });
    const project = synthesized(
      operator,
      (app) => new OperatorChart(app, 'operator', { operator, image: 'a:1' }),
    );
    await writePackage(folder, helmChart(project));
    const { code, stdout, stderr } = await helm(
      folder,
      ['upgrade', '--install', name, `helm/${name}`, ...args],
      plane.kubeconfig,
    );
    expect(code, stderr).toBe(0);
    // What Helm has installed is ours to deploy over.
    expect(
      await applicable(client(), project.objects.filter(isCrd) as any[], {}, project.objects as any[]),
    ).toHaveLength(1);
    return stdout;
  };
  for (let round = 0; round < 2; round++) {
    expect(await install('fresh', '--namespace=fresh-system', '--create-namespace')).not.toContain(
      'kubectl label',
    );
    expect(await levelOf('fresh-system')).toBe('restricted');
  }
  await succeeds('uninstall', 'fresh', '--namespace=fresh-system');
  expect((await get('/api/v1/namespaces/fresh-system')).status.phase).toBe('Active');

  await install('named', '--set=namespace=tools');
  expect(await levelOf('tools')).toBeUndefined();
  await plane.kubectl(['create', 'namespace', 'early-system']);
  expect(await install('early', '--namespace=early-system')).toContain(
    'kubectl label namespace early-system',
  );
});

test("users' text arrives as it was written", async () => {
  const piece = fc.oneof(
    fc.constantFrom(
      '{{',
      '}}',
      '{',
      '}',
      '{{ .Values.image }}',
      '{{- ',
      '{{/*',
      '`',
      '"',
      "'",
      '\\',
      '<no value>',
    ),
    fc.constantFrom(
      '\n',
      '\n\n',
      '\n---\n',
      '\r\n',
      ' ',
      '\t',
      '# ',
      ': ',
      'no',
      'y',
      '~',
      '1e3',
      '0o7',
      '$&',
    ),
    fc.constantFrom('\u0085', '\u2028', '\ufeff', '\x7f', '\x1b', '\u00a0', 'NAMESPACE', 'a'),
    fc.string({ unit: 'grapheme', maxLength: 3 }),
  );
  const texts = [
    ...fc
      .sample(fc.array(piece, { maxLength: 6 }), { seed: 1, numRuns: 1500 })
      .map((parts) => parts.join('')),
    'summary: {{ $labels.instance }} is down\nin: {NAMESPACE}\n',
  ];
  const data = (namespace: string) =>
    Object.fromEntries(
      texts.map((text, index) => [`k${1000 + index}`, text.replaceAll('NAMESPACE', namespace)]),
    );
  const project = synthesized(dailyJob, (app) => {
    const podAnnotations = { own: texts.at(-1)! };
    const chart = new OperatorChart(app, 'operator', { operator: dailyJob, image: 'a:1', podAnnotations });
    new Manifest(chart, 'texts', ConfigMap, {
      metadata: { name: 'texts' },
      data: data(chart.names.namespace),
    });
  });
  await writePackage(folder, helmChart(project));
  const some = texts.slice(0, 150);
  const annotations = Object.fromEntries(some.map((text, index) => [`k${index}`, text]));
  const env = some.map((text, index) => ({ name: `V${index}`, value: `=${text}` }));
  const values = { args: some, env, podAnnotations: annotations, serviceAccount: { annotations } };
  writeFileSync(join(folder, 'texts.yaml'), escapeForGo(JSON.stringify(values)));

  // A server-side apply, which Helm 4 would use, is read as YAML and so cannot carry every character.
  const { stdout: help } = await helm(folder, ['install', '--help']);
  const mode = help.includes('--server-side') ? ['--server-side=false'] : [];
  await succeeds(
    'install',
    'texts',
    'helm/daily-job',
    '--values=texts.yaml',
    '--namespace=jobs',
    '--create-namespace',
    ...mode,
  );
  expect((await get('/api/v1/namespaces/jobs/configmaps/texts')).data).toEqual(data('jobs'));
  const name = 'daily-job-controller-manager';
  const { metadata, spec } = (await get(`/apis/apps/v1/namespaces/jobs/deployments/${name}`)).spec.template;
  expect(metadata.annotations).toEqual({ ...annotations, own: texts.at(-1) });
  expect(spec.containers[0].env).toEqual(env);
  expect(spec.containers[0].args.slice(-some.length)).toEqual(some);
  expect((await get(`/api/v1/namespaces/jobs/serviceaccounts/${name}`)).metadata.annotations).toMatchObject(
    annotations,
  );
  const crd = await get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/dailyjobs.jobs.example.com');
  expect(crd.spec.conversion.webhook.clientConfig.service.namespace).toBe('jobs');
  expect(() => helmChart({ ...project, marked: [] })).toThrow('needs one OperatorChart');
});

test('the value "settings" is checked, and replaces what main.ts gives', async () => {
  const props = { operator: tuned, image: 'a:1', settings: { image: 'own', copies: 2 } };
  await writePackage(
    folder,
    helmChart(synthesized(tuned, (app) => new OperatorChart(app, 'operator', props))),
  );
  const template = (...values: string[]) =>
    helm(folder, [
      'template',
      'helm/tuned',
      '--kube-version=1.30.0',
      ...values.map((each) => `--set=settings.${each}`),
    ]);
  const set = ['copies=3000000', 'zones={a,$b}', 'verbose=true', 'api-token.secret=s', 'api-token.key=k'];
  const { stdout, stderr } = await template(...set);
  expect(stderr).toBe('');
  const objects = (await readManifests({ name: 'helm', content: stdout })).map(({ object }) => object);
  const { container } = managerIn(objects, 'A test');
  const { args, env } = literalsOf(container);
  const { definition } = configured(tuned.controllers[0]!, { given: parseFlags(tuned, args).settings, env });
  expect(definition.settings.settings!.read!.values).toEqual({
    image: 'own',
    copies: 3e6,
    zones: ['a', '$b'],
    verbose: true,
  });
  expect(container.env).toContainEqual({
    name: 'API_TOKEN',
    valueFrom: { secretKeyRef: { name: 's', key: 'k' } },
  });
  for (const bad of ['copies=many', 'tier=huge', 'copes=1'])
    expect((await template(bad)).stderr, bad).toContain("don't meet the specifications of the schema");
});
