// Renderings and observations for the pure plan, made with no cluster and no cdk8s.
import { externalKind, type Kind } from 'cdk8s-operator-kit';
import { Parent } from '../../../../src/controller/ownership.js';
import { idOf } from '../../../../src/kube/kind.js';
import { diagnose } from '../../../../src/kube/rollout.js';
import { plan } from '../../../../src/runtime/pass/plan/plan.js';
import type { Action, Observation, PlanInput } from '../../../../src/runtime/pass/plan/types.js';
import type { Child, Rendering } from '../../../../src/runtime/pass/render/child.js';
import { inWaves } from '../../../../src/runtime/pass/render/waves.js';

export const App = externalKind({ group: 'example.com', version: 'v1', kind: 'App', plural: 'apps' });

export function resource(metadata: object = {}): any {
  const own = { name: 'web', namespace: 'shop', uid: 'uid-1', resourceVersion: '1', ...metadata };
  return { apiVersion: App.apiVersion, kind: App.kind, metadata: own };
}

export function child(kind: Kind, name: string, body: any = {}, after: Child[] = []): Child {
  const namespace = kind.namespaced ? 'shop' : undefined;
  const metadata = { name, namespace, ...body.metadata, labels: { 'opkit.dev/operator': 'apps' } };
  const object = { apiVersion: kind.apiVersion, kind: kind.kind, ...body, metadata };
  return { id: idOf({ kind, metadata }), kind, object, after: after.map(({ id }) => id) };
}

export const pod = (spec: object = {}, image = 'app:1') => ({
  spec: { template: { spec: { containers: [{ name: 'app', image }], ...spec } } },
});

export const ended = (type = 'Complete') => ({ status: { conditions: [{ type, status: 'True' }] } });

export function renderingOf(children: Child[], seen = new Map()): Rendering {
  return { ...inWaves(children), seen };
}

export function planInputOf(
  self = resource(),
  more: { owner?: object; jobs?: any; memory?: object } = {},
): PlanInput {
  return {
    owner: {
      ...{
        operatorName: 'apps',
        manager: 'apps',
        self,
        parent: new Parent('apps', { ...App, namespaced: !!self.metadata.namespace }, self),
      },
      ...{ preview: false, nameWasTaken: false, adopts: () => false, requiredLabels: () => undefined },
      ...more.owner,
    },
    observed: {
      ...{ now: 0, offline: false, jobs: more.jobs ?? {}, jobsStored: true, terminating: new Set() },
      ...{ objects: new Map(), configs: new Map(), volumes: new Map(), outcomes: new Map() },
    },
    memory: more.memory ?? {},
  };
}

/** `each` as a pass for `self` would have created it, with `changes` laid over it. */
export function stored(each: Child, changes: any = {}, self = resource()): any {
  const alone = { ...each, after: [] };
  const input = planInputOf(self);
  input.observed.objects.set(each.id, { kind: each.kind, entries: [], from: 'server' });
  const [action] = plan(renderingOf([alone]), {
    ...input,
    observed: { ...input.observed, offline: true },
  });
  const { object } = (action as Extract<Action, { do: 'apply' }>).step;
  const annotations = { ...object.metadata.annotations, ...changes.metadata?.annotations };
  const metadata = {
    ...object.metadata,
    uid: `uid-${each.id}`,
    resourceVersion: '2',
    ...changes.metadata,
    annotations,
  };
  return { ...object, ...changes, metadata };
}

/**
 * Plans a whole pass against `existing`, where every write succeeds, and gives what it does in words. The cache has
 * only what bears the operator's label.
 */
export function play(
  children: Child[],
  existing: [Child, any][] = [],
  input = planInputOf(),
  more: Partial<Observation> = {},
): string[] {
  const { observed } = input;
  const server = new Map(existing.map(([{ id }, live]) => [id, live]));
  for (const { id, kind } of [...children, ...existing.map(([each]) => each)]) {
    const live = server.get(id);
    const cached = live?.metadata.labels?.['opkit.dev/operator'] ? live : undefined;
    observed.objects.set(id, { kind, live: cached, entries: [], from: 'cache', ...more });
  }
  const rendering = renderingOf(children);
  const said: string[] = [];
  for (let actions; (actions = plan(rendering, input)).length > 0;) {
    if (said.length > 100) throw new Error(`It never ends: ${said.slice(-5).join('; ')}`);
    for (const action of actions) {
      const { id } = action;
      const name = id.replace(/^(\w+)\S* (shop\/)?/, '$1/');
      const before = observed.objects.get(id)!;
      const see = (live: any, from: Observation['from']) =>
        observed.objects.set(id, { ...before, live, from });
      switch (action.do) {
        case 'stop':
          return [...said, `stop: ${action.result.reason}`];
        case 'read':
          see(server.get(id), 'server');
          break;
        case 'read config':
          observed.configs.set(id, { is: 'absent' });
          break;
        case 'confirm owner':
          said.push('confirm the resource');
          observed.objects.set(id, { ...before, ownerConfirmed: true });
          break;
        case 'find volumes':
          observed.volumes.set(id, !!(action.live as any).ownsClaims);
          break;
        case 'none':
          observed.outcomes.set(id, {
            is: 'written',
            live: action.live,
            health: diagnose(action.kind, action.live),
          });
          break;
        case 'apply': {
          const { object } = action.step;
          if (!before.live && server.has(id)) {
            see(server.get(id), 'server');
            break;
          }
          const ttl = (object.spec as any)?.ttlSecondsAfterFinished ? ', with its TTL' : '';
          const kept = object.metadata.ownerReferences ? '' : ', kept';
          said.push(`apply ${name}: ${action.why}${kept}${ttl}`);
          see(
            {
              ...before.live,
              ...object,
              metadata: { uid: 'new', ...before.live?.metadata, ...object.metadata },
            },
            'write',
          );
          break;
        }
        case 'delete':
          said.push(`delete ${name}`);
          server.delete(id);
          see(undefined, 'write');
          break;
        case 'record':
          for (const [key, value] of Object.entries(action.jobs)) {
            said.push(`${value ? `record ${value.split(' ')[1]} of` : 'forget'} ${key.split('/')[1]}`);
            const { [key]: earlier, ...others } = observed.jobs;
            observed.jobs = value ? { ...others, [key]: value } : others;
          }
          break;
        case 'keep':
        case 'conclude': {
          const { outcome } = action;
          if (action.do === 'keep') said.push(`mark ${name} as kept`);
          if (outcome.is === 'blocked') said.push(`${name}: ${outcome.result.reason}`);
          if (outcome.is === 'held' || outcome.is === 'spared') said.push(`${name} is ${outcome.is}`);
          observed.outcomes.set(id, outcome);
        }
      }
    }
  }
  return said;
}
