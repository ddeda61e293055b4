// One operator whose controller does what each test says, in that test's namespace.
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Deployment,
  externalKind,
  Job,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
  z,
  type Kind,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { onTestFinished } from 'vitest';
import { installOperator, startOperator, writesOf, type Account } from '../support/operator.js';
import type { TestPlane } from '../support/plane.js';
import { group, readyOf, workspace } from './fixtures.js';

export const App = defineKind({
  group,
  version: 'v1',
  kind: 'App',
  spec: z.object({ value: z.string().default('1') }),
  status: z.object({ note: z.string().optional() }),
});

/** Another project's kind, whose CRD a test installs or not. */
export const Extra = externalKind({
  group: 'extra.example.com',
  version: 'v1',
  kind: 'Extra',
  plural: 'extras',
});

export const extraCrd = (served = true) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'extras.extra.example.com' },
  spec: {
    group: Extra.group,
    names: { kind: 'Extra', plural: 'extras' },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1',
        served,
        storage: true,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { status: { type: 'object', properties: { phase: { type: 'string' } } } },
          },
        },
      },
    ],
  },
});

export interface Script {
  /** `add` renders a child, by default named `web`. */
  render?(given: {
    add(kind: Kind, body?: any): any;
    scope: any;
    value: string;
    self: any;
    uses: any;
    pass: any;
  }): any;
  reconcile?(given: { self: any; uses: any; pass: any }): any;
  adopt?: boolean;
}

const scripts = new Map<string, Script>();
const scriptOf = (self: any) => scripts.get(self.metadata.namespace) ?? {};

/** `more` makes another release of it. */
export function apps(more: object = {}) {
  const controller = defineController(App, {
    owns: [ConfigMap, Secret, Service, Deployment, StatefulSet, Job, PersistentVolumeClaim],
    uses: {
      secrets: access(Secret, 'read', 'patch', 'create'),
      maps: access(ConfigMap, 'read', 'create', 'patch', 'delete').changes((map) => map.data?.matters),
      deployments: access(Deployment, 'read', 'patch', 'status', 'scale'),
      extras: access(Extra, 'read'),
      apps: access(App, 'delete'),
    },
    rules: [{ apiGroups: [''], resources: ['serviceaccounts'], verbs: ['list'] }],
    adopt: (_object, self) => !!scriptOf(self).adopt,
    render(scope, self, uses, pass) {
      const add = (kind: Kind, body: any = {}) => {
        const metadata = { name: 'web', ...body.metadata };
        return new Manifest(scope, `${kind.kind}-${metadata.name}`, kind, { ...body, metadata });
      };
      return scriptOf(self).render?.({ add, scope, value: self.spec.value, self, uses, pass });
    },
    reconcile: (self, uses, pass) => scriptOf(self).reconcile?.({ self, uses, pass }),
    ...more,
  });
  return defineOperator({ name: 'apps', controllers: [controller] });
}

export function workload(container: object = {}, spec: object = {}, pod: object = {}) {
  const labels = { app: 'web' };
  const containers = [{ name: 'app', image: 'app:1', ...container }];
  return {
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, ...pod } },
      ...spec,
    },
  };
}

export function job(image: string, spec: object = {}, metadata: object = {}) {
  return {
    metadata,
    spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } }, ...spec },
  };
}

/** Gives what starts a test: a namespace, an operator that looks after just that, and the script. */
export function useScripts(plane: TestPlane, installed: object = {}) {
  let account: Account;
  plane.beforeAll(async () => {
    account = await installOperator(plane, apps(installed));
    if (plane.binaries.controllerManager) await plane.restartControllerManager();
  });

  return async (script: Script, release: object = {}) => {
    const space = await workspace(plane);
    scripts.set(space.namespace, script);
    const launch = (more: object) =>
      startOperator(plane, apps(more), account, { args: [`--namespace=${space.namespace}`] });
    let running = await launch(release);
    onTestFinished(async () => void (await running.stop()));
    const settles = (reason?: string) => space.settles(App, 'web', reason);
    return {
      ...space,
      account,
      running: () => running,
      settled: () => running.settled(),
      /** The App as the operator has last heard of it. */
      cached: () =>
        running.manager.cluster.caches
          .find(({ kind }) => kind.kind === App.kind)!
          .store.objects.get(`${space.namespace}/web`),
      /** Stops the operator, runs `meanwhile`, and starts this or another release. */
      async restart(meanwhile?: () => unknown, next = release) {
        await running.stop();
        await meanwhile?.();
        running = await launch(next);
        await running.settled();
      },
      async start(reason?: string) {
        await space.create(App, 'web', { spec: {} });
        return settles(reason);
      },
      async change(value: string, reason?: string) {
        await space.patch(App, 'web', { spec: { value } });
        return settles(reason);
      },
      reaches: settles,
      ready: async () => readyOf(await space.get(App, 'web')),
      condition: async (type: string) =>
        (await space.get(App, 'web')).status.conditions.find((each: any) => each.type === type),
      writes: async (resource: string) =>
        (await writesOf(plane, account, space.namespace)).filter((each) => each.resource === resource),
      /** Ends a Job as its controller would. */
      async finish(name: string, type = 'Complete') {
        const now = new Date().toISOString();
        const conditions = [type === 'Complete' ? 'SuccessCriteriaMet' : 'FailureTarget', type].map(
          (each) => ({ type: each, status: 'True', reason: 'Test', message: 'as the test says' }),
        );
        await space.patch(Job, `${name}/status`, {
          status: { startTime: now, conditions, ...(type === 'Complete' && { completionTime: now }) },
        });
      },
    };
  };
}
