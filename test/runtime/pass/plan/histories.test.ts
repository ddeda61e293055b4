// Laws 2 to 5 on the pure plan, checked at every write, with outside changes between any two requests.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jobRecordsOf } from '../../../../src/controller/records.js';
import { Model, paused, secretId } from './model.js';
import { ended, resource } from './plan-input.js';

const ownerOf = (object: any) => object?.metadata.ownerReferences?.[0]?.uid;
const imageOf = (object: any) => object.spec.template.spec.containers[0].image;
const breach = (law: number, what: string) => expect.fail(`Law ${law}: ${what}`);

/** What has happened, as the laws need to know it. */
class World {
  /** `UID IMAGE` of each Job that has ended, for that resource. */
  readonly completed = new Set<string>();
  /** Those of them that must not run again. */
  readonly settled = new Set<string>();
  readonly model = new Model(
    (before, after, self) => this.check(before, after, self),
    (actions, self) => this.checkPlan(actions, self),
  );

  private checkPlan(actions: { do: string }[], self: any) {
    const { annotations, generation, labels } = this.model.cachedSelf.metadata;
    for (const action of actions) {
      if (annotations?.[paused] && /apply|keep|delete/.test(action.do)) breach(3, 'it wrote during a pause');
      const isSame = generation === self.metadata.generation && labels?.tier === self.metadata.labels?.tier;
      if (!isSame && action.do === 'delete')
        breach(3, 'it deleted for a resource that it knew to be outdated');
    }
  }

  private check(before: any, after: any, self: any) {
    const { kind } = after ?? before;
    const run = (object: any) => `${self.metadata.uid} ${imageOf(object)}`;
    if (!after && ['PersistentVolumeClaim', 'StatefulSet', 'Secret'].includes(kind))
      breach(2, `a ${kind} was deleted`);
    if (kind === 'Secret' && before?.data.password && before.data.password !== after.data.password)
      breach(3, 'a stored password was overwritten');
    if (kind === 'Job' && !before && this.settled.has(run(after))) breach(4, `${imageOf(after)} ran again`);
    if (
      kind === 'Deployment' &&
      after &&
      (!before || imageOf(before) !== imageOf(after)) &&
      !this.completed.has(run(after))
    )
      breach(4, `${imageOf(after)} was rolled out before its Job had run`);
  }

  jobs = () => [...this.model.server].filter(([, { kind }]) => kind === 'Job');

  finishJobs() {
    const { model } = this;
    for (const [id, job] of this.jobs().filter(([, each]) => !each.status)) {
      model.server.set(id, model.patched(job, ended()));
      this.completed.add(`${ownerOf(job)} ${imageOf(job)}`);
      if (imageOf(job) === `app:${model.self.spec.version}`)
        this.settled.add(`${ownerOf(job)} ${imageOf(job)}`);
    }
  }

  collectGarbage() {
    for (const [id, object] of [...this.model.server])
      if (ownerOf(object) && ownerOf(object) !== this.model.self.metadata.uid) this.model.remove(id);
  }

  recreate() {
    const { model } = this;
    model.self = {
      ...resource({ uid: `uid-${model.next()}`, resourceVersion: model.next(), generation: 1 }),
      spec: model.self.spec,
    };
  }

  takeAdvice() {
    const name = /may have ended.* annotation (\S+)/.exec(this.model.stuck ?? '')?.[1];
    if (!name) return;
    this.model.patchSelf({ metadata: { annotations: { [name]: null } } });
    this.settled.clear();
  }

  /** Lets the operator finish what it is doing, on caches that are current. */
  rest() {
    const { model } = this;
    while (model.step());
    model.syncChildren();
    model.syncSelf();
    while (model.step());
  }
}

const events: Record<string, (world: World) => void> = {
  request: ({ model }) => void model.step(),
  'three requests': ({ model }) => void (model.step() && model.step() && model.step()),
  pass({ model }) {
    while (model.step());
  },
  'the watches of children catch up': ({ model }) => model.syncChildren(),
  'the watch of the resource catches up': ({ model }) => model.syncSelf(),
  'the operator is killed': ({ model }) => model.restart(),
  'the Jobs end': (world) => world.finishJobs(),
  'a TTL runs out'(world) {
    for (const [id, job] of world.jobs())
      if (job.status && job.spec.ttlSecondsAfterFinished === 0) world.model.remove(id);
  },
  'an ended Job is deleted while the operator watches'(world) {
    for (const [id, job] of world.jobs()) if (job.status) world.model.remove(id);
    world.rest();
  },
  'a Job whose start is on record is deleted'({ model, jobs }) {
    const records = Object.values(jobRecordsOf('apps', model.self));
    for (const [id, { metadata }] of jobs())
      if (records.includes(`${metadata.annotations['opkit.dev/run']} Started ${model.self.metadata.uid}`))
        model.remove(id);
  },
  'the watches of children expire': ({ model }) => model.relist(),
  edit({ model, settled }) {
    const { metadata, spec } = model.self;
    model.patchSelf({
      metadata: { generation: metadata.generation + 1 },
      spec: { version: (spec.version % 3) + 1 },
    });
    settled.clear();
  },
  'a label, heard of at once'({ model }) {
    model.patchSelf({ metadata: { labels: { tier: model.next() } } });
    model.syncSelf();
  },
  'pause or resume': ({ model }) =>
    model.patchSelf({
      metadata: { annotations: { [paused]: model.self.metadata.annotations?.[paused] ? null : 'true' } },
    }),
  replace: ({ model }) => model.patchSelf({ metadata: { annotations: null } }),
  'replace --force': (world) => world.recreate(),
  'the garbage collector runs': (world) => world.collectGarbage(),
  'the password is set by hand'({ model }) {
    const secret = model.server.get(secretId);
    if (secret)
      model.server.set(secretId, model.patched(secret, { data: { password: `set-${model.next()}` } }));
  },
};

test('no history breaks a law, and each comes to rest with every child written', () => {
  const operatorsTurn = fc.constantFrom('request', 'three requests', 'pass');
  const history = fc.array(fc.oneof(operatorsTurn, fc.constantFrom(...Object.keys(events))), {
    maxLength: 40,
    size: 'max',
  });
  const property = fc.property(history, (names) => {
    const world = new World();
    const { model } = world;
    for (const name of names) events[name]!(world);

    model.patchSelf({ metadata: { annotations: { [paused]: null } } });
    for (let round = 0; round < 4; round++) {
      world.rest();
      world.finishJobs();
      world.collectGarbage();
      world.takeAdvice();
    }
    const { version } = model.self.spec;
    const named = (kind: string) => [...model.server.values()].filter((each) => each.kind === kind);
    expect(named('Deployment').map(imageOf)).toEqual([`app:${version}`]);
    expect(named('ConfigMap').map(({ metadata }) => metadata.name)).toEqual([`config-${version}`]);
    expect(Object.keys(jobRecordsOf('apps', model.self))).toEqual([`job.apps.opkit.dev/migrate-${version}`]);
    if (named('PersistentVolumeClaim').length > 0)
      expect(ownerOf(model.server.get(secretId))).toBeUndefined();
  });
  fc.assert(property, {
    seed: Number(process.env.OPKIT_SEED ?? 1),
    numRuns: Number(process.env.OPKIT_RUNS ?? 1500),
  });
});
