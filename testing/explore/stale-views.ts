// Chooses an update that does much, and makes it again while the operator is disturbed.
import { resourceName, type Kind } from '../../src/kube/kind.js';
import { mentions, withCrash, withReplacement, withStaleCache, type Pair } from './disturb.js';
import { edited, type Edit, type History, type Resource } from './fields.js';
import type { Disturbance, Finding } from './finding.js';
import type { Run } from './judge.js';
import { isSmall, type Prober } from './prober.js';

const maxReplacements = 3;
const maxEdits = 12;

export class StaleViews {
  /** @param edits those that the controller has acted on */
  constructor(
    private readonly prober: Prober,
    private readonly edits: readonly Edit[],
  ) {}

  /** Gives the resources whose watches it has delayed. */
  async run(crashes: boolean): Promise<string[]> {
    const { server, props } = this.prober;
    const { sample, progress } = props;
    const pair: Pair = [sample, await this.widestChange()];
    // Of any other kind there would be no event to delay.
    const kinds = new Map(server.operator.changed);
    for (const [resource, kind] of kinds) {
      progress(`a stale cache of ${resource}`);
      for (const each of [pair, ...(await this.referencesTo(kind))])
        await this.disturbed(
          { type: 'stale', when: `when its cache of ${resource} is stale` },
          each,
          (specs) => withStaleCache(server, kind, specs),
        );
    }
    progress('replacing the resource during a pass');
    for (let nth = 1; nth <= maxReplacements; nth++) {
      const when = `when it is deleted and created again, as below, just before write ${nth}`;
      if (
        !(await this.disturbed({ type: 'replaced', when }, pair, (specs) =>
          withReplacement(server, nth, specs),
        ))
      )
        break;
    }
    for (let nth = 1; crashes; nth++) {
      progress(`a crash after write ${nth} of an update`);
      const when = `after a crash at write ${nth} of the update`;
      if (!(await this.disturbed({ type: 'crash', when }, pair, (specs) => withCrash(server, nth, specs))))
        break;
    }
    return [...kinds.keys()];
  }

  private works({ steps }: Run): boolean {
    return (
      steps.length === 2 && steps.every(({ outcome }) => this.prober.isComplete(outcome) && isSmall(outcome))
    );
  }

  /** The sample with as many fields changed as still lets an update to it become ready. */
  private async widestChange(): Promise<Resource> {
    const { prober } = this;
    const { sample } = prober.props;
    const firsts = this.edits
      .filter(
        ({ field, value }, index, all) =>
          value !== undefined && !field.isPassedOn && all[index - 1]?.field !== field,
      )
      .toSorted((a, b) => a.field.path.length - b.field.path.length);
    const widening: Resource[] = [];
    for (const edit of firsts.slice(0, maxEdits)) {
      const wider = edited(widening[0] ?? sample, edit);
      if (this.works(await prober.attempt([sample, wider]))) widening.unshift(wider);
    }
    for (const to of widening) {
      prober.server.operator.changed.clear();
      if (this.works(await prober.confirm([sample, to]))) return to;
    }
    return sample;
  }

  /** The updates that make the sample name a given object of `kind`. */
  private async referencesTo(kind: Kind): Promise<Pair[]> {
    const { sample, fixture } = this.prober.props;
    const pairs: Pair[] = [];
    for (const { object } of fixture.given.filter((each) => resourceName(each.kind) === resourceName(kind))) {
      const edit = mentions(sample, object)
        ? undefined
        : this.edits.find(({ value }) => mentions(value, object));
      const pair = edit && ([sample, edited(sample, edit)] as const);
      if (pair && this.works(await this.prober.confirm(pair))) pairs.push(pair);
    }
    return pairs;
  }

  /** Says whether there was such a run. */
  private async disturbed(
    { type, when }: Disturbance,
    pair: Pair,
    play: (pair: Pair) => Promise<Run | undefined>,
  ): Promise<boolean> {
    const { prober } = this;
    const judged = async (run: Run | undefined): Promise<Finding | undefined> => {
      const finding = run && (await prober.onServer.judge(run, 0));
      return (
        finding && { ...finding, disturbance: { type, when: run.write ? `${when} (${run.write})` : when } }
      );
    };
    const run = await play(pair);
    const finding = await judged(run);
    if (!finding) return !!run;
    const replay = async (smaller: History): Promise<Finding | undefined> =>
      this.works((await prober.onServer.play(smaller)).run) ? judged(await play(smaller as Pair)) : undefined;
    return !!(await prober.fail(finding, pair, ({ length }) => length === 2, replay));
  }
}
