import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  externalKind,
  Job,
  Namespace,
  NetworkPolicy,
  PersistentVolumeClaim,
  RoleBinding,
  Role,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
} from 'cdk8s-operator-kit';
import { describe, expect, test } from 'vitest';
import { planJobRecords, runOf } from '../../../../src/runtime/pass/plan/jobs.js';
import { child, ended, play, pod, resource, planInputOf, stored } from './plan-input.js';

const Database = externalKind({
  group: 'db.example.com',
  version: 'v1',
  kind: 'Database',
  plural: 'databases',
});
const map = child(ConfigMap, 'web');
const claim = child(PersistentVolumeClaim, 'data');
const earlier = resource({ uid: 'uid-0' });
const annotated = (annotations: object) => ({ metadata: { annotations } });
const foreign = ({ object }: any, metadata: object = {}) => ({
  ...object,
  metadata: {
    name: object.metadata.name,
    namespace: 'shop',
    uid: 'theirs',
    resourceVersion: '3',
    ...metadata,
  },
});

describe('ownership', () => {
  const sibling = stored(map, {}, resource({ name: 'other', uid: 'uid-9' }));
  const adopt = annotated({ 'opkit.dev/adopt': 'true' }).metadata;
  test.each<[string, any, string[], object?, object?]>([
    ['a free name', undefined, ['apply configmaps/web: missing']],
    ["someone else's object", foreign(map), ['configmaps/web: NameTaken']],
    [
      'one that asks to be adopted',
      foreign(map, adopt),
      ['confirm the resource', 'apply configmaps/web: adopted'],
    ],
    [
      'one that the author adopts',
      foreign(map),
      ['confirm the resource', 'apply configmaps/web: adopted'],
      { adopts: () => true },
    ],
    [
      "another resource's child",
      sibling,
      ['configmaps/web: NameTaken'],
      { adopts: () => true },
      { hasOtherOwner: true },
    ],
    [
      'its own, restored with a stale owner',
      stored(map, {}, earlier),
      ['confirm the resource', 'apply configmaps/web: drift'],
    ],
    [
      'its own, orphaned',
      stored(map, { metadata: { ownerReferences: undefined } }),
      ['confirm the resource', 'apply configmaps/web: drift'],
    ],
    [
      'a kind that cannot be listed',
      undefined,
      ['configmaps/web: Forbidden'],
      {},
      { unknown: { reason: 'Forbidden' } },
    ],
  ])('%s', (_name, live, expected, owner, observation) => {
    expect(play([map], live ? [[map, live]] : [], planInputOf(resource(), { owner }), observation)).toEqual(
      expected,
    );
  });
});

describe('a child that cannot be written holds up', () => {
  const account = child(ServiceAccount, 'web');
  const role = child(Role, 'web');
  const policy = child(NetworkPolicy, 'web');
  const secret = child(Secret, 'login');
  const service = child(Service, 'web');
  const envFrom = [{ configMapRef: { name: 'web' } }];
  const using = (spec: object) => child(Deployment, 'web', pod(spec));
  test.each([
    ['a workload that uses it', map, using({ containers: [{ name: 'app', envFrom }] }), true],
    [
      'a Job that mounts it',
      claim,
      child(Job, 'copy', pod({ volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] })),
      true,
    ],
    ['a workload that runs as it', account, using({ serviceAccountName: 'web' }), true],
    ['a workload that it is to guard', policy, using({}), true],
    ['a binding to it', role, child(RoleBinding, 'grant', { roleRef: { name: 'web' } }), true],
    [
      'a custom resource that names it',
      secret,
      child(Database, 'db', { spec: { secretName: 'login' } }),
      true,
    ],
    ['no workload of the same name', service, using({}), false],
    [
      'no custom resource that selects by that name',
      service,
      child(Database, 'web', { spec: { selector: { app: 'web' } } }),
      false,
    ],
  ])('%s', (_name, taken, other, isHeld) => {
    const said = play([taken, other], [[taken, foreign(taken)]]);
    expect(said.at(-1)).toMatch(isHeld ? /: NameTaken$/ : /^apply/);
    expect(said).toHaveLength(2);
  });

  test('nothing that is to make what it waits for', () => {
    const app = using({ containers: [{ name: 'app', envFrom: [{ secretRef: { name: 'tls' } }] }] });
    expect(play([app, child(Database, 'maker')])).toEqual([
      'deployments/web: SecretMissing',
      'apply databases/maker: missing',
    ]);
  });
});

describe('a child that is being deleted', () => {
  const going = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
  const login = child(Secret, 'login');
  const mounting = (volume: object) => child(StatefulSet, 'db', pod({ volumes: [volume] }));
  test.each([
    [
      'holds up what uses it, if it is a Secret',
      login,
      mounting({ secret: { secretName: 'login' } }),
      'statefulsets/db: Progressing',
    ],
    ['holds up nothing else', login, mounting({ emptyDir: {} }), 'apply statefulsets/db: missing'],
    [
      'holds up nothing, if it is a claim',
      claim,
      mounting({ persistentVolumeClaim: { claimName: 'data' } }),
      'apply statefulsets/db: missing',
    ],
  ])('%s', (_name, deleted, other, expected) => {
    expect(play([deleted, other], [[deleted, stored(deleted, going)]])).toEqual([expected]);
  });
});

describe('Jobs and steps', () => {
  const job = child(Job, 'migrate', { spec: { ...pod().spec, ttlSecondsAfterFinished: 60 } });
  const next = child(ConfigMap, 'next', {}, [job]);
  const name = 'job.apps.opkit.dev/migrate';
  const runs = ['apply jobs/migrate: missing', 'record Started of migrate'];
  const [waits, goesOn] = ['configmaps/next is held', 'apply configmaps/next: missing'];
  const withTtl = 'apply jobs/migrate: drift, with its TTL';
  const suspended = child(Job, 'migrate', { spec: { ...pod().spec, suspend: true } });

  test.each<[string, any, string | undefined, string[]]>([
    ['a new Job runs, with no TTL yet', undefined, undefined, [...runs, waits]],
    [
      'its end is recorded before it gets that',
      stored(job, ended()),
      undefined,
      ['record Complete of migrate', withTtl, goesOn],
    ],
    [
      'a failure holds the next step',
      stored(job, ended('Failed')),
      undefined,
      ['record Failed of migrate', withTtl, waits],
    ],
    ['one that has ended and gone does not run again', undefined, `${runOf(job)} Complete`, [goesOn]],
    ['nor does one that failed', undefined, `${runOf(job)} Failed`, [waits]],
    ['nor one that has vanished', undefined, `${runOf(job)} Started uid-1`, [waits]],
    [
      "an earlier resource's start does not count",
      undefined,
      `${runOf(job)} Started uid-0`,
      ['forget migrate', ...runs, waits],
    ],
    ['a new template runs', undefined, 'other Complete', ['forget migrate', ...runs, waits]],
    [
      "an earlier resource's end does not count",
      stored(job, ended(), earlier),
      undefined,
      ['confirm the resource', 'delete jobs/migrate', ...runs, waits],
    ],
    [
      'unless it was restored with its record',
      stored(job, ended(), earlier),
      `${runOf(job)} Complete`,
      ['confirm the resource', withTtl, goesOn],
    ],
  ])('%s', (_name, live, record, expected) => {
    const input = planInputOf(resource(), { jobs: record && { [name]: record } });
    expect(play([job, next], live ? [[job, live]] : [], input)).toEqual(expected);
  });

  test('a suspended Job holds the next step, and a preview shows every step', () => {
    expect(play([suspended, next])).toEqual([...runs, waits]);
    expect(play([job, next], [], planInputOf(resource(), { owner: { preview: true } }))).toEqual([
      ...runs,
      goesOn,
    ]);
  });

  test('a Job goes before the ConfigMap that it uses, if the steps say so', () => {
    const first = child(Job, 'migrate', pod({ volumes: [{ configMap: { name: 'next' } }] }));
    const between = child(Service, 'web', {}, [first]);
    expect(play([first, between, child(ConfigMap, 'next', {}, [between])])).toEqual([
      ...runs,
      'services/web is held',
      waits,
    ]);
  });

  test('two Secrets that share a new value make no cycle, where only one is a step', () => {
    const sharing = (name: string, after: any[]) => ({
      ...child(Secret, name, { data: { password: btoa('shared') } }, after),
      generated: [{ key: 'password', text: 'shared', isNew: true }],
    });
    expect(play([job, sharing('first', [job]), sharing('second', [])])).toEqual([
      ...runs,
      'secrets/first is held',
      'secrets/second is held',
    ]);
  });

  test('a record goes with its Job, and nothing is pruned while a step is held', () => {
    const jobs = { [name]: `${runOf(job)} Complete` };
    expect(play([], [[job, stored(job, ended())]], planInputOf(resource(), { jobs }))).toEqual([
      'delete jobs/migrate',
      'forget migrate',
    ]);
    expect(play([job, next], [[map, stored(map)]])).toEqual([...runs, waits]);
  });

  test.each([
    [
      'is recorded with no rendering',
      undefined,
      [{ do: 'record', jobs: { [name]: `${runOf(job)} Complete` } }],
    ],
    ['is not recorded again once someone has removed that', new Map([[job.id, `uid-${job.id}`]]), []],
  ])('the end of a deleted Job %s', (_name, recordedJobs, expected) => {
    const memory = { deleted: new Map([[job.id, stored(job, ended())]]), recordedJobs };
    expect(planJobRecords(planInputOf(resource(), { memory }))).toMatchObject(expected);
  });
});

describe('what is kept', () => {
  const password = { ...child(Secret, 'login'), generated: [{ key: 'password', text: 'x', isNew: false }] };
  const set = (whenDeleted: string) =>
    child(StatefulSet, 'db', {
      spec: { volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: { whenDeleted } },
    });
  const loose = child(PersistentVolumeClaim, 'data', annotated({ 'opkit.dev/keep': 'false' }));
  test.each<[string, any, any[], boolean, any[]?]>([
    ['a claim', claim, [], true],
    ['a CRD', child(CustomResourceDefinition, 'things.example.com'), [], true],
    ['a claim that may go', loose, [], false],
    ['a generated value alone', password, [], false],
    ['one beside a claim', password, [claim], true],
    ['one beside a claim that is no longer rendered', password, [], true, [[claim, stored(claim)]]],
    ['one beside a claim that may go', password, [loose], false],
    ['one beside a StatefulSet that leaves claims', password, [set('Retain')], true],
    ['one beside a StatefulSet that deletes them', password, [set('Delete')], false],
    ['a plain Secret beside a claim', child(Secret, 'login'), [claim], false],
    ['the Namespace of a claim', child(Namespace, 'shop'), [claim], true],
    ['another Namespace', child(Namespace, 'other'), [claim], false],
  ])('%s', (_name, subject, others, isKept, existing) => {
    const line = play([subject, ...others], existing).find((each) =>
      each.includes(`${subject.kind.plural}/${subject.object.metadata.name}`),
    );
    expect(line).toMatch(isKept ? /: missing, kept$/ : /: missing$/);
  });
});

test('a generated value stays kept when its StatefulSet has gone, as the claims may not have', () => {
  const password = { ...child(Secret, 'login'), generated: [{ text: 'x', isNew: false }] };
  const kept = stored(child(Secret, 'login', annotated({ 'opkit.dev/keep': 'true' })));
  delete kept.metadata.annotations['opkit.dev/keep'];
  expect(play([password], [[password, kept]])).toEqual(['apply secrets/login: rendering changed, kept']);
});

describe('a child that is no longer rendered', () => {
  const set = child(StatefulSet, 'db', {
    spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } },
  });
  const database = child(Database, 'db');
  const namespace = child(Namespace, 'shop');
  const tenant = resource({ namespace: undefined });
  const copy = child(ConfigMap, 'copy');
  const keep = (value: string) => annotated({ 'opkit.dev/keep': value });
  test.each<[string, any, any, string[]]>([
    ['is deleted', map, stored(map), ['delete configmaps/web']],
    ['unless it is only a copy of one', copy, stored(map, { metadata: { name: 'copy' } }), []],
    ['or was kept by hand', map, stored(map, keep('true')), ['mark configmaps/web as kept']],
    ['or is a claim', claim, stored(claim), []],
    [
      'which may go once it says so',
      claim,
      stored(claim, keep('false')),
      ['confirm the resource', 'delete persistentvolumeclaims/data'],
    ],
    ['is spared if it would delete its claims', set, stored(set), ['statefulsets/db is spared']],
    ['unless it may', set, stored(set, keep('false')), ['delete statefulsets/db']],
    [
      'is spared if it owns claims',
      database,
      stored(database, { ownsClaims: true }),
      ['databases/db is spared'],
    ],
    ['and deleted if it owns none', database, stored(database), ['delete databases/db']],
    [
      'is kept if it is a Namespace with claims',
      namespace,
      stored(namespace, { ownsClaims: true }, tenant),
      ['mark namespaces/shop as kept', 'namespaces/shop is spared'],
    ],
  ])('%s', (_name, each, live, expected) => {
    expect(play([], [[each, live]], planInputOf(each === namespace ? tenant : resource()))).toEqual(expected);
  });
});
