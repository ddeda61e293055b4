// What a seed stands for: one Shop, and the things that happen to it.
import fc from 'fast-check';

type ValueOf<T> = T extends fc.Arbitrary<infer Value> ? Value : never;

function weighted<Name extends string>(weights: Record<Name, number>) {
  const entries = Object.entries<number>(weights) as [Name, number][];
  return fc.oneof(...entries.map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })));
}

const oneIn = (count: number) => fc.nat(count - 1).map((dice) => dice === 0);

const action = weighted({
  edit: 2,
  release: 3,
  'rename the claim and the Service': 2,
  'toggle the database': 2,
  'edit a child': 1,
  'delete a child': 3,
  'keep the parts': 2,
  'set the password': 3,
  'remove the password': 2,
  'delete the Secret': 1,
  'complete the Jobs': 3,
  'fail the Jobs': 1,
  'complete and delete the Jobs': 3,
  'delete the Jobs': 1,
  'run the migration again': 3,
  replace: 3,
  'replace --force': 3,
  'replace --force past the finalizer': 2,
  'delete --cascade=orphan': 4,
  copy: 2,
  'back up': 1,
  restore: 2,
  'move to the other shard': 3,
});

/** Where a pass is held. */
const point = weighted({ render: 3, secrets: 2, configmaps: 3, prune: 1, jobs: 2, shops: 2 });
/** What then becomes of the request. */
const fate = weighted({ arrives: 12, 'loses its answer': 5, 'lands late': 5, 'dies with the process': 1 });

const during = fc.oneof(
  { weight: 8, arbitrary: fc.record({ what: fc.constant('nothing' as const) }) },
  { weight: 16, arbitrary: fc.record({ what: fc.constant('a pass' as const), point, fate }) },
  {
    weight: 6,
    arbitrary: fc.record({
      what: fc.constant('a lag' as const),
      plural: fc.constantFrom('shops', 'secrets', 'jobs', 'configmaps'),
    }),
  },
  { weight: 5, arbitrary: fc.record({ what: fc.constant('a pause' as const) }) },
  { weight: 4, arbitrary: fc.record({ what: fc.constant('failing passes' as const), point }) },
  // These hold up every history of the round.
  {
    weight: 1,
    arbitrary: fc.record({
      what: fc.constantFrom(...(['a kill', 'a freeze', 'expired watches'] as const)),
    }),
  },
);

const step = fc.record({
  /** It begins with a migration that is running. */
  migrating: oneIn(3),
  during,
  actions: fc.array(action, { minLength: 1, maxLength: 2 }),
  /** It ends with a check that all has come right, and no further change helps with that. */
  settles: fc.nat(2).map((dice) => dice > 0),
});

const history = fc.record({
  traits: fc.record({
    jobPerRelease: oneIn(2),
    copiesAnnotations: oneIn(4),
    scheduled: oneIn(3),
    tls: oneIn(4),
    database: oneIn(2),
  }),
  hasNodePort: oneIn(4),
  /** Its Secret is there already, with a key that is not rendered. */
  adopts: oneIn(3),
  steps: fc.array(step, { minLength: 9, maxLength: 9 }),
  /** The TTL controller and the garbage collector are behind, so Jobs that have ended stay. */
  jobsLinger: oneIn(2),
});

export type Action = ValueOf<typeof action>;
export type Point = ValueOf<typeof point>;
export type During = ValueOf<typeof during>;
export type Step = ValueOf<typeof step>;
export type History = ValueOf<typeof history>;

export function historyOf(seed: number): History {
  // The generator's first numbers are alike for neighbouring seeds.
  return fc.sample(history, { seed, numRuns: 2, unbiased: true })[1]!;
}
