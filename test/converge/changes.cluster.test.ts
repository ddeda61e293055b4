// The result depends on the spec, not on the way there: an object that is changed to a form equals one created so.
//   OPKIT_CHANGES=all   every change of every kind, which takes hours; or a number of changes for each kind
//   OPKIT_SEED=N        another draw
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isBuiltIn } from '../../src/kube/groups.js';
import { usePlane } from '../support/plane.js';
import { changesOf, handEditFor } from './changes/forms.js';
import { bases, samples } from './changes/kinds.js';
import { useTrials, type Trial } from './changes/trial.js';

const seed = Number(process.env.OPKIT_SEED ?? 1);
const perKind = Number((process.env.OPKIT_CHANGES ?? '12').replace('all', 'Infinity'));
// The Widget stands for every custom resource, and is tried beside more writers.
const drawsOf = (kind: string) => (kind === 'Widget' ? 5 * perKind : perKind);

const trials = useTrials(usePlane({ controllerManager: false, crowd: false }));

test.for(bases.map(([kind, ...objects]) => ({ name: kind.kind, kind, objects })))(
  'a changed $name equals a new one, or the refusal says what is in the way',
  { timeout: Math.min(perKind * 15_000, 2 ** 30) },
  async ({ kind, objects }, { annotate }) => {
    const changes = objects.flatMap((base) => changesOf(trials.schemaOf(kind), base, samples));
    const dice = fc.sample(fc.noBias(fc.integer({ min: 1, max: 2 ** 30 })), {
      seed,
      numRuns: changes.length,
    });
    const others = [undefined, 'injector', ...(isBuiltIn(kind) ? [] : ['go', 'go'])] as Trial['beside'][];
    // A Pod template has a thousand fields, so those near the top are drawn more often.
    const ranked = changes
      .map((change, index) => ({
        ...change,
        die: dice[index]!,
        rank: dice[index]! * 3 ** change.path.length,
      }))
      .sort((a, b) => a.rank - b.rank);
    const drawn = ranked.slice(0, drawsOf(kind.kind)).map(({ from, to, die }): Trial => ({
      from,
      to,
      route: die & 1 ? 'apply' : 'controller',
      recreate: !!(die & 2),
      beside: others[(die >> 2) % others.length],
    }));
    const total = drawn.length + perKind / 4;
    for (const change of ranked) {
      const edit = drawn.length < total && handEditFor(change, changes);
      if (edit) drawn.push({ from: change.from, to: change.to, route: 'controller', edit });
    }

    const outcomes = await trials.run(kind, drawn);
    const those = (verdict: string) => outcomes.filter((each) => each.verdict === verdict);
    const tally = ['agrees', 'refused', 'invalid', 'breach'].map((each) => `${each} ${those(each).length}`);
    await annotate(`${drawn.length} of ${changes.length} changes: ${tally.join(', ')}`);
    const report = those('breach').map(
      ({ trial, detail }) => `seed ${seed}: ${JSON.stringify(trial)}\n${detail}\n`,
    );
    if (report.length > 0) expect.fail(report.join('\n'));
    expect(those('agrees').length + those('refused').length).toBeGreaterThan(0);
  },
);
