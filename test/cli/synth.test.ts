import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { helmChart } from '../../cli/helm/chart.js';
import { olmBundle } from '../../cli/olm/bundle.js';
import { writePackage } from '../../cli/packaging/folder.js';
import { scriptCommand } from '../../cli/project.js';
import { operator as dailyJob } from '../../examples/daily-job/operator.js';
import { operator } from '../../operators/operator.js';
import { isGuard } from '../../src/controller/authorize-path.js';
import { newProject, quiet, useSource } from './support.js';
import { buildValidator } from './olm/validator.js';
import { sh } from '../package/shell.js';
import { needProgram, needs } from '../support/needs.js';
import { root } from '../support/operator.js';
import { copyProject, filesIn, helm, run, scratch, synthesized } from './project.js';

const folder = scratch();
const synth = copyProject(folder);
const dist = join(folder, 'dist');
const chart = join(folder, 'helm/opkit');

function objectsOf(text: string) {
  const key = ({ kind, metadata }: any) => [kind, metadata.namespace, metadata.name].join('/');
  const objects = parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());
  return Object.fromEntries(objects.filter(Boolean).map((object) => [key(object), object]));
}
const committedObjects = objectsOf(
  Object.entries(filesIn(join(root, 'dist')))
    .flatMap(([path, text]) => (/^[^/]+\.yaml$/.test(path) ? text : []))
    .join('---\n'),
);
const installed = () => structuredClone(committedObjects);

beforeAll(async () =>
  expect(await synth(['--helm', '--olm'])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^Warning: The bundle leaves out self-monitoring.k8s.yaml.*\n$/),
  }),
);

test('dist/ comes out byte for byte, in another folder and locale and by plain cdk8s too', async () => {
  const committed = filesIn(join(root, 'dist'));
  expect(filesIn(dist)).toEqual(committed);
  const env = { TZ: 'Asia/Tokyo', LC_ALL: 'tr_TR.UTF-8', CDK8S_CHECK_UPGRADE: 'false' };
  expect((await run(join(folder, 'node_modules/.bin/cdk8s'), ['synth'], folder, env)).code).toBe(0);
  expect(filesIn(dist)).toEqual(committed);
});

test('dist/ holds no key, no wildcard right, no conversion webhook, and of webhooks only guards fail closed', () => {
  const objects: any[] = Object.values(installed());
  const of = (pattern: RegExp) => objects.filter(({ kind }) => pattern.test(kind));
  expect(JSON.stringify(objects)).not.toMatch(/PRIVATE KEY|caBundle/);
  expect(of(/^Secret$/).filter((secret) => secret.data ?? secret.stringData)).toEqual([]);
  expect(JSON.stringify(of(/Role$/).map(({ rules }) => rules))).not.toMatch(/\*|escalate|"bind"|impersonate/);
  expect(new Set(of(/^CustomRes/).map(({ spec }) => spec.conversion))).toEqual(new Set([undefined]));
  const webhooks = of(/WebhookConf/)
    .flatMap((each) => each.webhooks)
    .filter((each) => !isGuard(each));
  expect(new Set(webhooks.map(({ failurePolicy }) => failurePolicy))).toEqual(new Set(['Ignore']));
});

test('kustomize, and so Flux and Argo CD, find the operator in dist/ and none of its samples', async (context) => {
  const { code, stdout, stderr } = await run(needProgram(context, 'kubectl'), ['kustomize', dist], folder);
  expect([code, stderr]).toEqual([0, '']);
  expect(objectsOf(stdout)).toEqual(installed());
});

test("the Operator Framework's validators accept the OLM bundle, and refuse a broken one", async (context) => {
  const validate = await buildValidator(context);
  const bundle = join(folder, 'olm/opkit');
  expect(await validate(bundle)).toEqual({ code: 0, errors: [] });

  const path = 'manifests/opkit.clusterserviceversion.yaml';
  const csv = parse(filesIn(bundle)[path]!);
  const examples = JSON.parse(csv.metadata.annotations['alm-examples']);
  expect(examples.map(({ kind }: any) => kind).sort()).toEqual(operator.kinds.map(({ kind }) => kind).sort());
  expect(csv.spec.install.spec.deployments[0].spec.template.spec.containers[0].image).toBe('opkit:0.2.0');
  expect(JSON.stringify(filesIn(bundle))).not.toMatch(/value-of/);

  const faults: Record<string, (csv: any) => unknown> = {
    'not defined in CSV': ({ spec }) => spec.customresourcedefinitions.owned.pop(),
    'install modes not found': ({ spec }) => delete spec.installModes,
    'invalid example': ({ metadata }) => (metadata.annotations['alm-examples'] = '[{'),
  };
  for (const [message, breakIt] of Object.entries(faults)) {
    const broken = structuredClone(csv);
    breakIt(broken);
    writeFileSync(join(bundle, path), JSON.stringify(broken));
    expect(await validate(bundle)).toEqual({
      code: 1,
      errors: expect.arrayContaining([expect.stringContaining(message)]),
    });
  }

  const converting = olmBundle(
    synthesized(
      dailyJob,
      (app) =>
        new OperatorChart(app, 'operator', {
          operator: dailyJob,
          image: 'a:1',
          replicas: 2,
          certManager: true,
          serviceMonitor: true,
          networkPolicy: true,
        }),
    ),
  );
  await writePackage(folder, converting);
  expect(await validate(join(folder, converting.place))).toEqual({ code: 0, errors: [] });
}, 1_200_000);

describe('the Helm chart', () => {
  needs('helm');
  const template = (...args: string[]) => helm(folder, ['template', 'opkit', chart, ...args]);
  const rendered = async (...args: string[]) => objectsOf((await template(...args)).stdout);

  test('passes helm lint', async () => {
    for (const values of [[], ['--set=replicas=2,namespace=ops']])
      expect(await helm(folder, ['lint', '--strict', chart, ...values])).toMatchObject({ code: 0 });
  });

  test('renders what dist/ holds, and keeps CRDs and the Namespace from an uninstall', async () => {
    const objects = await rendered('--set=namespace=opkit-system');
    const expected = installed();
    for (const { kind, metadata } of Object.values<any>(expected)) {
      if (/^(CustomResourceDefinition|Namespace|PersistentVolumeClaim)$/.test(kind))
        metadata.annotations = { ...metadata.annotations, 'helm.sh/resource-policy': 'keep' };
    }
    // A checksum of a configuration that names the namespace is made before Helm knows which that is.
    const unhashed = (value: object) =>
      JSON.parse(JSON.stringify(value), (key, each) => (key === 'opkit.dev/config' ? '' : each));
    expect(unhashed(objects)).toEqual(unhashed(expected));
  });

  test('takes image, replicas, resources and namespace', async () => {
    const objects = await rendered(
      '--set=image=example.com:5000/a/b:2,replicas=3,resources.limits.memory=1Gi,resources.requests=null',
      '--set-string=namespace=2024',
    );
    const { spec } = objects['Deployment/2024/opkit-controller-manager'];
    expect(spec.replicas).toBe(3);
    expect(spec.template.spec.containers[0].image).toBe('example.com:5000/a/b:2');
    expect(spec.template.spec.containers[0].resources).toEqual({ limits: { memory: '1Gi' } });
    expect(spec.template.spec.topologySpreadConstraints[0].labelSelector).toEqual(spec.selector);
    expect(objects['PodDisruptionBudget/2024/opkit-controller-manager'].spec.selector).toEqual(spec.selector);
    expect(objects['Namespace//2024'].metadata.name).toBe('2024');
    expect(JSON.stringify(objects)).not.toMatch(/opkit-system|helm-value|opkit:0/);
  });

  test('keeps a replaced variable ahead of those that refer to it', async () => {
    const env = [
      { name: 'HOST', value: 'db' },
      { name: 'URL', value: 'postgres://$(HOST)/app' },
      { name: 'LOGIN', value: 'none' },
    ];
    const place = join(folder, 'with-references');
    const project = synthesized(
      operator,
      (app) => new OperatorChart(app, 'operator', { operator, image: 'a:1', env }),
    );
    await writePackage(place, helmChart(project));
    const rendered = async (given: object[]) => {
      const args = [
        'template',
        'a',
        join(place, 'helm/opkit'),
        '-n=a',
        `--set-json=env=${JSON.stringify(given)}`,
      ];
      const { stdout } = await helm(folder, args);
      return objectsOf(stdout)['Deployment/a/opkit-controller-manager'].spec.template.spec.containers[0].env;
    };
    const [user, login, host] = [
      { name: 'USER', value: 'me' },
      { name: 'LOGIN', value: '$(USER)' },
      { name: 'HOST', value: 'other' },
    ];
    expect(await rendered([user, login, host])).toEqual([host, env[1], user, login]);
    expect(await rendered([])).toEqual(env);
  });

  test('adds values to what main.ts sets, and watches namespaces as the prop does', async () => {
    const own = {
      env: [
        { name: 'A', value: 'own' },
        { name: 'B', value: 'own' },
      ],
      args: ['--concurrency=2'],
      nodeSelector: { disk: 'hdd', os: 'linux' },
      tolerations: [{ key: 'own', operator: 'Exists' }],
      imagePullSecrets: [{ name: 'own' }],
      podAnnotations: { a: 'own', b: 'own' },
    };
    const term = { matchExpressions: [{ key: 'pool', operator: 'Exists' }] };
    const values = {
      env: [{ name: 'B', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }],
      args: ['--log-level=debug'],
      nodeSelector: { disk: 'ssd' },
      tolerations: [{ key: 'more', operator: 'Exists' }],
      affinity: {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
      },
      imagePullSecrets: [{ name: 'more' }],
      podAnnotations: { b: 'true' },
      serviceAccount: { annotations: { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::1:role/a' } },
      watchNamespaces: ['team-a', '2024', 'team-a'],
    };
    const projectWith = (props: object) =>
      synthesized(
        operator,
        (app) => new OperatorChart(app, 'operator', { operator, image: 'a:1', ...props }),
      );
    // What a synth makes of the same wishes.
    const wanted = (props: object) =>
      objectsOf(
        projectWith(props)
          .objects.map((each) => JSON.stringify(each))
          .join('\n---\n'),
      );
    const comparable = (objects: object) =>
      JSON.parse(
        JSON.stringify(objects, (key, value) => {
          if (key === 'args') return [...value].sort();
          return /^(Namespace|CustomResourceDefinition)\//.test(key) ? undefined : value;
        }),
      );
    const sum = wanted({
      ...values,
      env: [own.env[0], ...values.env],
      args: [...own.args, ...values.args],
      nodeSelector: { disk: 'ssd', os: 'linux' },
      tolerations: [...own.tolerations, ...values.tolerations],
      imagePullSecrets: [{ name: 'own' }, { name: 'more' }],
      podAnnotations: { a: 'own', b: 'true' },
      serviceAccount: undefined,
    });
    sum['ServiceAccount/opkit-system/opkit-controller-manager'].metadata.annotations =
      values.serviceAccount.annotations;

    const place = join(folder, 'with-props');
    writeFileSync(join(folder, 'values.json'), JSON.stringify(values));
    const render = (...args: string[]) =>
      helm(folder, ['template', 'a', join(place, 'helm/opkit'), '-n=opkit-system', ...args]);
    for (const props of [own, { ...own, watchNamespaces: ['x', 'y'] }]) {
      await writePackage(place, helmChart(projectWith(props)));
      const { stdout, stderr } = await render('--values=values.json');
      expect(comparable(objectsOf(stdout)), stderr).toEqual(comparable(sum));
      // The values of a release from before there were these.
      const older = Object.keys(values).map((name) => `--set=${name}=null`);
      expect(comparable(objectsOf((await render(...older)).stdout))).toEqual(comparable(wanted(props)));
    }
    await writePackage(place, helmChart(projectWith({ sharding: true, watchNamespaces: ['x'] })));
    const ring = objectsOf((await render('--values=values.json')).stdout)['ControllerRing//opkit'];
    expect(ring.spec.namespaceSelector.matchExpressions).toMatchObject([{ values: ['team-a', '2024'] }]);

    await writePackage(
      place,
      helmChart(projectWith({ watchNamespaceSelector: { matchLabels: { a: 'b' } } })),
    );
    expect((await render('--values=values.json')).stderr).toContain('selects its namespaces by their labels');
  });

  test("installs in the release's namespace by default, which it leaves to Helm", async () => {
    const objects: any[] = Object.values(await rendered('--namespace=ops'));
    expect(new Set(objects.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['ops', undefined]));
    expect(objects.map(({ kind }) => kind)).not.toContain('Namespace');
  });

  test.for([
    'replicas=two',
    'replicas=-1',
    'namespace=Ops',
    'image=a"b',
    'image=',
    'watchNamespaces={a"b}',
    'podAnnotations.port=80',
    'serviceAccount.name=a',
  ])('refuses %s', async (value) => {
    const { code, stderr } = await template(`--set=${value}`);
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`schema[^]*${value.split(/[.=]/)[0]}`));
  });
});

test('a second run writes the same chart and drops what is stale, but never replaces a chart of your own', async () => {
  const place = join(folder, 'twice');
  const chart = join(place, 'helm/opkit');
  const write = () =>
    writePackage(
      place,
      helmChart(
        synthesized(operator, (app) => new OperatorChart(app, 'operator', { operator, image: 'a:1' })),
      ),
    );
  await write();
  const first = filesIn(chart);
  writeFileSync(join(chart, 'templates/stale.yaml'), '');
  mkdirSync(join(place, 'helm/mine'));
  const values = join(chart, 'values-production.yaml');
  writeFileSync(values, 'replicas: 2\n');
  await write();
  expect(readFileSync(values, 'utf8')).toBe('replicas: 2\n');
  rmSync(values);
  expect(filesIn(chart)).toEqual(first);
  expect(existsSync(join(place, 'helm/mine'))).toBe(true);

  writeFileSync(join(chart, 'Chart.yaml'), 'name: mine\n');
  await expect(write()).rejects.toThrow('move them away');
  expect(readFileSync(join(chart, 'Chart.yaml'), 'utf8')).toBe('name: mine\n');
});

test('a namespace that the user names stays in dist/ only if it was there, even after a failed synth', async () => {
  quiet();
  const project = await newProject();
  useSource(project);
  const [node, ...cli] = scriptCommand(join(root, 'cli/main.ts'));
  const synthIn = (OPKIT_NAMESPACE: string) => run(node, [...cli, 'synth'], project, { OPKIT_NAMESPACE });
  const manifests = join(project, 'dist/operator.k8s.yaml');
  expect(await synthIn('shared')).toMatchObject({ code: 0, stderr: '' });
  expect(readFileSync(manifests, 'utf8')).not.toContain('kind: Namespace');
  expect(parse(filesIn(join(project, 'dist')).Kustomization!).resources).toEqual(['operator.k8s.yaml']);

  writeFileSync(manifests, 'apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shared\n');
  await sh('git init -q && git add dist && git -c user.name=a -c user.email=a@example.com commit -qm dist', {
    cwd: project,
  });
  // A failure in main.ts is one line, with the place. By then cdk8s has deleted dist/.
  expect(await synthIn('Not_One')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^opkit: synth failed: OperatorChart: "Not_One" is no namespace.*\.ts:\d+\)\n$/,
    ),
  });
  expect(existsSync(manifests)).toBe(false);
  expect((await synthIn('shared')).stderr).toContain('dist/ keeps the Namespace shared');
  expect(objectsOf(readFileSync(manifests, 'utf8'))['Namespace//shared'].metadata.annotations).toMatchObject({
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  });
});
