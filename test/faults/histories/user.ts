// What people and other controllers do to one Shop. Each act may find that another has come first.
import { allow } from '../../../src/control-plane/fixtures.js';
import { drainLabel, shardLabel } from '../../../src/controller/ring.js';
import { Shop } from '../operators/shop.js';
import { readyOf } from '../site.js';
import { pathOf, type Plural } from './journal.js';
import { endOf, Facts, ownerOf, taskOf } from './laws.js';
import type { Round } from './round.js';
import type { Action, History } from './steps.js';

const [shardKey, drainKey] = [shardLabel('shops'), drainLabel('shops')];
const pausedKey = 'opkit.dev/paused';

export type User = ReturnType<typeof userOf>;

export function userOf(round: Round, name: string, history: History, nodePort: number) {
  const { plane, journal, home, away } = round;
  const facts = new Facts();
  /** It only counts up, also past a restore, so that no rendering or password comes twice. */
  let serial = 1;
  let spec = {
    ...history.traits,
    edit: 1,
    release: 1,
    suffix: 'a',
    ...(history.hasNodePort && { nodePort }),
  };
  let shard = round.replicas.mode === 'two shards' ? 'ab'[nodePort % 2] : undefined;
  let backup: { shop: any; children: [Plural, any][] } | undefined;
  /** When it was sent to another shard. */
  const moves: number[] = [];
  /** What waits for the operator, which may be held up until the step ends. */
  const pending: Promise<unknown>[] = [];

  const shopPath = pathOf('shops', home, name);
  const loginPath = pathOf('secrets', home, `${name}-login`);
  const read = (path: string) => plane.request<any>('GET', path).catch(allow(404));
  const children = (plural: Plural, suffix = '', namespace = home) =>
    journal.all(plural, namespace, name, suffix);
  const pathTo = (plural: Plural, { metadata }: any) => pathOf(plural, metadata.namespace, metadata.name);

  async function write(method: string, path: string, body: object) {
    const written = await plane.request<any>(method, path, body).catch(allow(404, 409));
    if (written) facts.edits.add(`${written.metadata.uid} ${written.metadata.resourceVersion}`);
    return written;
  }

  /** Gives the object as it was. */
  async function remove(path: string, propagationPolicy = 'Background') {
    const found = await read(path);
    if (!found || found.metadata.deletionTimestamp) return undefined;
    const { uid } = found.metadata;
    facts.deletes.add(uid);
    await plane.request('DELETE', path, { propagationPolicy, preconditions: { uid } }).catch(allow(404, 409));
    return found;
  }

  const gone = ({ metadata: { namespace, uid } }: any) =>
    round.eventually(`${name} to be finalized`, () =>
      read(pathOf('shops', namespace, name)).then((now) => now?.metadata.uid !== uid),
    );

  /** With the label that the sharder's webhook would add. */
  const manifest = (annotations: object = {}, given: object = spec) => ({
    ...{ apiVersion: Shop.apiVersion, kind: Shop.kind, spec: given },
    metadata: {
      name,
      annotations: { team: 'a', ...annotations, [pausedKey]: undefined },
      labels: { [shardKey]: shard },
    },
  });
  const create = () => write('POST', pathOf('shops', home), manifest());
  const change = (fields: Partial<typeof spec>) => (
    Object.assign(spec, fields),
    write('PATCH', shopPath, { spec: fields })
  );

  async function endJobs(end: 'Complete' | 'Failed', jobs = children('jobs')) {
    const now = new Date().toISOString();
    const conditions = [end === 'Complete' ? 'SuccessCriteriaMet' : 'FailureTarget', end].map((type) => ({
      type,
      status: 'True',
    }));
    const counts = end === 'Complete' ? { succeeded: 1, completionTime: now } : { failed: 1 };
    for (const job of jobs.filter((each) => !endOf(each))) {
      const { resourceVersion } = job.metadata;
      const patch = { metadata: { resourceVersion }, status: { startTime: now, conditions, ...counts } };
      await write('PATCH', `${pathTo('jobs', job)}/status`, patch);
    }
  }

  async function removeJobs(jobs: any[]) {
    for (const job of jobs) await remove(pathTo('jobs', job));
  }

  /** As a garbage collector that is behind, so that the next Shop finds these. The result lets them go. */
  async function holdEndedJobs() {
    const held = history.jobsLinger ? children('jobs').filter(endOf) : [];
    const setFinalizers = async (finalizers: string[] | null) => {
      for (const job of held) {
        const metadata = { uid: job.metadata.uid, finalizers };
        await write('PATCH', pathTo('jobs', job), { metadata }).catch(allow(422));
      }
    };
    await setFinalizers(['example.com/slow']);
    return () => setFinalizers(null);
  }

  async function remake(make: () => Promise<unknown>, pastFinalizer = false) {
    const release = await holdEndedJobs();
    const old = await remove(shopPath);
    if (!old) return release();
    if (pastFinalizer) {
      const { uid } = old.metadata;
      facts.forced.add(uid);
      await write('PATCH', shopPath, { metadata: { uid, finalizers: null } }).catch(allow(422));
    }
    const isServed = () => {
      const shop = journal.get('shops', home, name);
      return shop?.metadata.uid !== old.metadata.uid && shop && readyOf(shop);
    };
    const made = gone(old)
      .then(make)
      .then(() => round.soon(isServed, 2000))
      .finally(release);
    // It is awaited later.
    made.catch(() => undefined);
    if (pastFinalizer) await made;
    else pending.push(made);
  }

  async function backUp() {
    const shop = await read(shopPath);
    const saved = (['secrets', 'configmaps'] as const).flatMap((plural) =>
      children(plural).map((child): [Plural, any] => [plural, child]),
    );
    if (shop) backup = { shop, children: saved };
  }

  /** As Velero does: with no status and no owner references, and past what is there. */
  async function restore({ shop, children: saved }: NonNullable<typeof backup>) {
    for (const [plural, { metadata, data }] of saved) {
      const { name, labels, annotations } = metadata;
      await write('POST', pathOf(plural, home), { metadata: { name, labels, annotations }, data });
    }
    const { annotations, generation, uid } = shop.metadata;
    const restored = await write('POST', pathOf('shops', home), manifest(annotations, shop.spec));
    if (!restored) return;
    const task = `migrate-${shop.spec.release}`;
    const recorded =
      shop.status?.observedGeneration === generation &&
      readyOf(shop)?.status === 'True' &&
      !facts.reruns.some(({ run }) => run === `${uid} ${task}`) &&
      recordKey(shop.spec) in annotations;
    facts.restores.set(restored.metadata.uid, recorded ? task : undefined);
  }

  const recordKey = ({ jobPerRelease, release }: typeof spec) =>
    `job.shops.opkit.dev/${name}-migrate${jobPerRelease ? `-${release}` : ''}`;

  /** As the sharder does: children that have a controller move in their own time, and kept ones never. */
  async function move(drain: boolean) {
    shard = shard === 'a' ? 'b' : 'a';
    moves.push(performance.now());
    const labels = { [shardKey]: shard };
    const patch = (path: string, body: object) => plane.request('PATCH', path, body).catch(allow(404));
    for (const namespace of [home, away]) {
      const path = pathOf('shops', namespace, name);
      await patch(path, { metadata: { labels: drain ? { [drainKey]: 'true' } : labels } });
      for (const plural of ['configmaps', 'jobs'] as const)
        for (const child of children(plural, '', namespace).filter(ownerOf))
          await patch(pathTo(plural, child), { metadata: { labels } });
    }
  }

  /** A Job that has vanished runs again only on request. */
  async function rerunVanished(shop: any) {
    const advice = /may have ended; to run it again, remove the annotation (\S+)/;
    const key = shop && advice.exec(readyOf(shop)?.message ?? '')?.[1];
    if (!key || !shop.metadata.annotations?.[key]?.includes(' Started ')) return;
    const { uid, resourceVersion } = shop.metadata;
    const [run] = shop.metadata.annotations[key].split(' ');
    const job = journal
      .of(shop.metadata.namespace, name)
      .find(({ object }) => object.metadata.annotations?.['opkit.dev/run'] === run)?.object;
    const patch = { metadata: { resourceVersion, annotations: { [key]: null } } };
    if (!job || !(await write('PATCH', pathTo('shops', shop), patch))) return;
    facts.reruns.push({ run: `${uid} ${taskOf(job)}` });
    round.count('vanished Jobs');
  }

  const acts: Record<Action, () => Promise<unknown>> = {
    edit: () => change({ edit: ++serial }),
    release: () => change({ edit: ++serial, release: serial }),
    'rename the claim and the Service': () => change({ suffix: spec.suffix === 'a' ? 'b' : 'a' }),
    'toggle the database': () => change({ database: !spec.database }),
    'edit a child': () => write('PATCH', pathOf('configmaps', home, `${name}-page`), { data: { edit: '0' } }),
    'delete a child': () => remove(pathOf('configmaps', home, `${name}-page`)),
    async 'keep the parts'() {
      for (const part of children('configmaps', 'part'))
        await write('PATCH', pathTo('configmaps', part), {
          metadata: { annotations: { 'opkit.dev/keep': 'true' } },
        });
    },
    'set the password': () => write('PATCH', loginPath, { stringData: { password: `chosen-${++serial}` } }),
    'remove the password': () => write('PATCH', loginPath, { data: { password: null } }),
    'delete the Secret': () => remove(loginPath),
    'complete the Jobs': () => endJobs('Complete'),
    'fail the Jobs': () => endJobs('Failed', children('jobs', 'migrate')),
    async 'complete and delete the Jobs'() {
      const jobs = children('jobs');
      await endJobs('Complete', jobs);
      await removeJobs(jobs);
    },
    'delete the Jobs': () => removeJobs(children('jobs')),
    async 'run the migration again'() {
      const shop = await read(shopPath);
      const task = `migrate-${shop?.spec.release}`;
      const record = shop?.metadata.annotations[recordKey(shop.spec)] ?? '';
      if (!/(Complete|Failed)$/.test(record) || shop.metadata.deletionTimestamp) return;
      const jobs = journal.of(home, name).filter(({ plural }) => plural === 'jobs');
      const earlier = new Set(jobs.map(({ object }) => object.metadata.uid));
      await removeJobs(children('jobs').filter((job) => taskOf(job) === task));
      const { uid } = shop.metadata;
      const annotations = { [recordKey(shop.spec)]: null };
      const asked = await write('PATCH', shopPath, { metadata: { uid, annotations } }).catch(allow(422));
      if (asked) facts.reruns.push({ run: `${uid} ${task}`, earlier });
    },
    async replace() {
      for (let shop; (shop = await read(shopPath)) && !shop.metadata.deletionTimestamp;) {
        const { resourceVersion, labels } = shop.metadata;
        const { metadata, ...rest } = manifest({}, shop.spec);
        const replaced = { ...rest, metadata: { ...metadata, labels, resourceVersion } };
        if (!(await write('PUT', shopPath, replaced))) continue;
        // It also removes what shows that one record was taken away on purpose.
        for (const rerun of facts.reruns) rerun.earlier = undefined;
        return;
      }
    },
    'replace --force': () => remake(create),
    'replace --force past the finalizer': () => remake(create, true),
    async 'delete --cascade=orphan'() {
      const old = await remove(shopPath, 'Orphan');
      if (!old) return;
      await round.eventually('the garbage collector', async () => {
        const { metadata } = (await read(shopPath)) ?? {};
        return metadata?.uid !== old.metadata.uid || !metadata.finalizers.includes('orphan');
      });
    },
    async copy() {
      const shop = await read(shopPath);
      if (!shop) return;
      const copy = manifest(shop.metadata.annotations, { ...shop.spec, nodePort: undefined });
      await write('POST', pathOf('shops', away), copy);
    },
    'back up': backUp,
    async restore() {
      if (!backup) await backUp();
      const from = backup;
      if (from) await remake(() => restore(from));
    },
    'move to the other shard': async () => shard && move(true),
  };

  return {
    facts,
    acts,
    children,
    pathTo,
    shard: () => shard,
    move,
    moves,
    /** The Shop, and its copy if it has one. */
    shops: async () =>
      (await Promise.all([home, away].map((each) => read(pathOf('shops', each, name))))).filter(Boolean),
    pause: (paused: boolean) =>
      write('PATCH', shopPath, { metadata: { annotations: { [pausedKey]: paused ? 'true' : null } } }),
    /** For a snapshot of etcd. The result forgets what its restore has undone. */
    mark() {
      const [saved, reruns] = [backup, facts.reruns.length];
      return () => {
        backup = saved;
        facts.reruns.length = reruns;
      };
    },
    async begin() {
      const data = { password: btoa('from before'), 'tls.key': btoa('not rendered') };
      const metadata = { name: `${name}-login`, annotations: { 'opkit.dev/adopt': 'true' } };
      if (history.adopts) await write('POST', pathOf('secrets', home), { metadata, data });
      await create();
    },
    /** Ends what has waited for the operator, and sees to it that there is a Shop. */
    async finish() {
      await Promise.all(pending.splice(0));
      let shop = await read(shopPath);
      if (shop?.metadata.deletionTimestamp) shop = void (await gone(shop));
      shop ??= await create();
      spec = shop.spec;
    },
    /** Plays the sharder, a certificate's issuer and the TTL controller, for one change. */
    async react(plural: Plural, object: any) {
      const { name, namespace, uid, resourceVersion, labels } = object.metadata;
      if (plural === 'shops' && shard && !labels?.[shardKey]) {
        moves.push(performance.now());
        await write('PATCH', pathTo(plural, object), {
          metadata: { resourceVersion, labels: { [shardKey]: shard } },
        });
      }
      if (plural === 'certificates' && !journal.get('secrets', namespace, name))
        await write('POST', pathOf('secrets', namespace), { metadata: { name }, stringData: { key: 'k' } });
      if (
        plural === 'jobs' &&
        !history.jobsLinger &&
        endOf(object) &&
        'ttlSecondsAfterFinished' in object.spec
      )
        await plane
          .request('DELETE', pathTo(plural, object), {
            propagationPolicy: 'Background',
            preconditions: { uid },
          })
          .catch(allow(404, 409));
    },
    /** Lets the Jobs complete, and takes the advice in status. */
    async help() {
      for (const namespace of [home, away]) {
        await endJobs('Complete', children('jobs', '', namespace));
        const shop = journal.get('shops', namespace, name);
        await rerunVanished(shop);
        for (const door of children('services', 'door', namespace)) {
          const isOld = !door.metadata.name.endsWith(shop?.spec.suffix);
          if (isOld && shop && readyOf(shop)?.message?.includes(door.metadata.name))
            await remove(pathTo('services', door));
        }
      }
    },
  };
}
