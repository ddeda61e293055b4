// Goes on from a sample that works: every field, then combinations, then stale views. Each change is judged in
// memory first. The API server has the last word, on all that looks wrong there and on a seeded share of the rest.
import { isDeepStrictEqual } from 'node:util';
import fc, { type Arbitrary } from 'fast-check';
import { withoutStringData, type Desired } from '../../src/converge/desired.js';
import { canonical, type Schema } from '../../src/kind/openapi.js';
import { resourceName, type Kind } from '../../src/kube/kind.js';
import { editable } from '../../src/util/frozen.js';
import type { Fixture } from '../check/fixture.js';
import { valueAt } from '../field-path.js';
import { withCrash, withReplacement, withStaleCache, type Pair } from './disturb.js';
import { DryRuns } from './dry-runs.js';
import {
  anyEdit,
  combinations,
  edited,
  fieldsOf,
  skipping,
  type Edit,
  type Field,
  type Resource,
} from './fields.js';
import { describeFinding, show, type Finding } from './finding.js';
import { InMemory } from './in-memory.js';
import { Judge, type Run } from './judge.js';
import { OnServer } from './on-server.js';
import type { ExploreOptions, ExploreReport } from './options.js';
import { printProgress } from './progress.js';
import { schemaOf } from './schema-of.js';
import { shrink } from './shrink.js';
import { randomValues } from './values.js';
import { differ, type Outcome } from './world.js';

type History = readonly Resource[];

const inMemoryPerStep = 10;
/** Past this many edits, a text gets fewer values, and awkward ones are tried only in a new resource. */
const manyEdits = 200;
/** A spec that gives more objects than this is played on the server only if it looks wrong. */
const manyObjects = 40;
const maxShrinksOnServer = 40;
const maxReplacements = 3;

/** Throws at once if `options` are wrong. */
export async function explorerFor(fixture: Fixture, options: ExploreOptions): Promise<Explorer> {
  const { kind, object } = fixture.resource;
  const { name, labels, annotations } = object.metadata;
  const { status, ...body } = withoutStringData(object as Desired);
  const sample = editable({ ...body, metadata: { name, labels, annotations } });
  return new Explorer(fixture, sample, await schemaOf(fixture.plane, kind, sample), options);
}

export class Explorer {
  private readonly seed: number;
  private readonly steps: number;
  private readonly fields: readonly Field[];
  private readonly isAllowed: (resource: Resource) => boolean;
  private readonly progress: (line: string, isLast?: boolean) => void;
  private readonly server: OnServer;
  private readonly onServer: Judge;
  /** Unset if the sample does not do there what it does on the server. */
  private inMemory?: Judge;
  /** The sample's, in memory. It stops short of ready if it needs `simulate`. */
  private baseline?: Outcome;
  private readonly covered: string[] = [];
  private readonly hints = new Set<string>();
  /** Those that the controller has acted on, and those that it or the server has refused. */
  private readonly edits = { taken: [] as Edit[], refused: [] as Edit[] };
  /** By field: the histories in which it made a difference, and that the server has not seen. */
  private readonly unconfirmed: History[][] = [];
  private readonly counts = { changes: 0, onServer: 0 };

  constructor(
    private readonly fixture: Fixture,
    private readonly sample: Resource,
    schema: Schema,
    private readonly options: ExploreOptions,
  ) {
    const { seed = 1, steps = 20, values = {}, skip = [], onProgress } = options;
    if (!Number.isSafeInteger(seed)) throw new Error(`explore: seed is ${seed}; use a whole number`);
    if (!Number.isInteger(steps) || steps < 0)
      throw new Error(`explore: steps is ${steps}; use a whole number, 0 or more`);
    const [empty] =
      Object.entries(values).find(([, list]) => !Array.isArray(list) || list.length === 0) ?? [];
    if (empty) throw new Error(`explore: give ${empty} a list of one or more values, or put it in "skip"`);
    [this.seed, this.steps] = [seed, steps];
    this.fields = fieldsOf(schema, sample, { values, skip, seed });
    this.isAllowed = skipping(sample, skip);
    this.progress = onProgress ? (line) => onProgress(line) : printProgress(sample.kind);
    this.server = new OnServer(fixture);
    this.onServer = new Judge(this.server, {
      ignore: fixture.ignore,
      isGuess: this.isGuess,
      isComplete: ({ verdict }) => verdict.state === 'ready',
    });
  }

  /** With `crashes`, it also crashes the operator after each write of an update. */
  async run({ crashes }: { readonly crashes: boolean }): Promise<ExploreReport> {
    try {
      await this.prepare();
      for (const [index, field] of this.fields.entries()) {
        this.progress(`field ${index + 1} of ${this.fields.length}: ${field.name}`);
        await this.tryField(field);
      }
      await this.confirmFields(Math.ceil((this.steps * 2) / 3));
      await this.tryCombinations(Math.floor(this.steps / 3));
      const delayed = await this.disturb(crashes);
      const { seed, covered: fields, counts } = this;
      const untried = this.fields.map(({ name }) => name).filter((name) => !fields.includes(name));
      if (untried.length > 0)
        this.hints.add(`No other value was valid for ${untried.join(', ')}; give some in "values"`);
      const summary = `${fields.length} fields and ${counts.changes} changes, ${counts.onServer} of them on the API server, with seed ${seed}`;
      for (const line of [summary, ...[...this.hints].map((hint) => `hint: ${hint}`)])
        this.progress(line, true);
      return { seed, fields, untried, hints: [...this.hints], ...counts, delayed };
    } finally {
      await this.server.operator.stop();
    }
  }

  private readonly isGuess = (resource: Resource): boolean =>
    this.fields.some(
      ({ isPassedOn, path, name }) =>
        isPassedOn &&
        !this.options.values?.[name] &&
        valueAt(resource, path) !== undefined &&
        !isDeepStrictEqual(valueAt(resource, path), valueAt(this.sample, path)),
    );

  private get quickest(): Judge {
    return this.inMemory ?? this.onServer;
  }

  private isComplete(outcome: Outcome | undefined): boolean {
    const { state, reason } = outcome?.verdict ?? {};
    return state === 'ready' || (state === 'waiting' && reason === this.baseline?.verdict.reason);
  }

  private async prepare(): Promise<void> {
    const { fixture, sample, isGuess } = this;
    const real = (await this.confirm([sample])).steps[0]?.outcome;
    const { admit, refusalOf } = new DryRuns(fixture);
    const isComplete = (outcome: Outcome): boolean => this.isComplete(outcome);
    const judge = new Judge(new InMemory({ fixture, admit, refusalOf }), {
      ignore: fixture.ignore,
      isGuess,
      isComplete,
    });
    const { run, finding } = await judge.play([sample]);
    const outcome = run.steps[0]?.outcome;
    const mayWait = !!fixture.simulate && outcome?.verdict.state === 'waiting';
    if (
      finding ||
      outcome?.objects.size !== real?.objects.size ||
      !(mayWait || isComplete(outcome as Outcome))
    ) {
      this.progress(
        'the sample does not get as far with no cluster, so every change is made on the API server',
      );
    } else [this.inMemory, this.baseline] = [judge, outcome];
  }

  private async tryField(field: Field): Promise<void> {
    const { name, base, schema, values } = field;
    const isSparing = this.fields.reduce((sum, each) => sum + each.values.length, 0) > manyEdits;
    const from = this.isComplete(await this.quickest.created(base)) ? base : this.sample;
    const histories: History[] = [];
    const taken: Resource[] = [];
    let [isCovered, hasEffect] = [false, from !== base];
    for (const value of isSparing ? this.fewer(field) : values) {
      const edit = { field, value };
      const to = edited(base, edit);
      if (!this.isAllowed(to)) continue;
      // A controller is most likely to take what is empty for what has not changed.
      const isEmpty = !value || isDeepStrictEqual(value, []) || isDeepStrictEqual(value, {});
      const isUpdate = name !== 'metadata.name' && (!isSparing || taken.length < 1 || isEmpty);
      const history = isUpdate ? [from, to, from] : [to];
      let { steps } = await this.attempt(history);
      const outcome = await this.quickest.created(to);
      // A webhook may look for the object that the value names, and a dry run has no given objects beside it.
      if (!outcome && this.inMemory && this.options.values?.[name]) ({ steps } = await this.confirm(history));
      const [before, after] = steps.map((step) => step.outcome);
      isCovered ||= !!outcome || !!after;
      const isTaken = this.isComplete(outcome);
      if (name !== 'metadata.name') this.edits[isTaken ? 'taken' : 'refused'].push(edit);
      if (isTaken) taken.push(to);
      if (outcome && !isTaken && isUpdate) await this.attempt([to, from]);
      if (outcome?.verdict.state === 'waiting' && !isTaken && isEmpty)
        this.hints.add(`With ${name} ${show(value)} it never becomes ready, for ${outcome.verdict.reason}`);
      const differs = after ? !!before && differ(before, after) : !!outcome;
      hasEffect ||= differs && (!!after || isUpdate || !isTaken || name === 'metadata.name');
      if (differs && outcome && outcome.objects.size <= manyObjects) histories.push(history);
    }
    const [first, second] = taken;
    // Where the base has no value, none of those has changed one.
    if (
      first &&
      second &&
      name !== 'metadata.name' &&
      valueAt(base, field.path) === undefined &&
      !schema.properties
    )
      await this.attempt([first, second]);
    if (!isCovered) return;
    this.covered.push(name);
    this.unconfirmed.push(histories);
    if (!hasEffect && !schema.properties && !field.isPassedOn)
      this.hints.add(`${name} changes nothing in the cluster`);
  }

  /** Of a text's values: a plain one, the shortest, the longest, and one more that depends on the seed. */
  private fewer({ name, schema, values }: Field): readonly unknown[] {
    if (schema.type !== 'string' || schema.enum || this.options.values?.[name]) return values;
    const texts = values.filter((value) => typeof value === 'string').toSorted((a, b) => a.length - b.length);
    const kept = [texts[0], texts.at(-1), texts[Math.abs(this.seed + name.length) % texts.length], undefined];
    return values.filter((value, index) => index === 0 || kept.includes(value as string));
  }

  /** One change of each field before a second of any. */
  private async confirmFields(count: number): Promise<void> {
    const [fields = []] = this.draw(
      fc.shuffledSubarray(this.unconfirmed, { minLength: this.unconfirmed.length }),
      1,
    );
    const ranked = fields.flatMap((histories) => histories.map((history, rank) => ({ history, rank })));
    const chosen = this.inMemory ? ranked.toSorted((a, b) => a.rank - b.rank).slice(0, count) : [];
    for (const [index, { history }] of chosen.entries()) {
      this.progress(`change ${index + 1} of ${chosen.length} on the API server`);
      await this.confirm(history);
    }
  }

  private async tryCombinations(onServer: number): Promise<void> {
    const { taken, refused } = this.edits;
    if (taken.length === 0) return;
    const random = [...new Set(taken.map(({ field }) => field))]
      .filter(({ name, isPassedOn }) => !this.options.values?.[name] && !isPassedOn)
      .flatMap((field) =>
        randomValues(field.schema, field.name, 2, this.seed + 1).map((value) => ({ field, value })),
      );
    // Mostly edits that work, as one that is refused hides what the others do. But one may need another beside it.
    const edit = fc.oneof(
      { arbitrary: anyEdit([...taken, ...random]), weight: 12 },
      ...(refused.length > 0 ? [{ arbitrary: anyEdit(refused), weight: 1 }] : []),
    );
    const pairs = combinations(this.sample, edit, 4).chain((from) =>
      combinations(from, edit, 3).map((to) => [from, to]),
    );
    const drawn = this.draw(pairs, this.inMemory ? this.steps * inMemoryPerStep : this.steps);
    let confirmed = 0;
    for (const [index, pair] of drawn.entries()) {
      this.progress(`combination ${index + 1} of ${drawn.length}`);
      if (!pair.every(this.isAllowed) || canonical(pair[0]) === canonical(pair[1])) continue;
      const { steps } = await this.attempt(pair);
      const isFit = steps.length > 1 && steps.every(({ outcome }) => outcome.objects.size <= manyObjects);
      if (this.inMemory && isFit && confirmed++ < onServer) await this.confirm(pair);
    }
  }

  /** Gives the resources whose watches it has delayed. */
  private async disturb(crashes: boolean): Promise<string[]> {
    const { server, fixture, sample } = this;
    const pair: Pair = [sample, await this.widestChange()];
    const outcomes = [await this.onServer.created(sample), await this.onServer.created(pair[1])];
    const present = outcomes
      .flatMap((outcome) => [...(outcome?.objects.values() ?? [])])
      .map(({ kind }) => kind);
    const kinds = new Map<string, Kind>();
    for (const { kind, definition } of fixture.operator.controllers) {
      const used = Object.values(definition.uses)
        .filter(({ verbs }) => verbs.includes('read'))
        .map((each) => each.kind);
      // With no object of a kind there is no event to delay.
      for (const each of [kind, ...definition.owns, ...used])
        if (present.includes(each.kind) || (fixture.simulate && used.includes(each)))
          kinds.set(resourceName(each), each);
    }
    for (const [resource, kind] of kinds) {
      this.progress(`a stale cache of ${resource}`);
      for (const each of [pair, ...(await this.referencesTo(kind))])
        await this.disturbed(`when its cache of ${resource} is stale`, () =>
          withStaleCache(server, kind, each),
        );
    }
    this.progress('replacing the resource during a pass');
    for (let nth = 1; nth <= maxReplacements; nth++) {
      const circumstance = `when it is deleted and created again, as below, just before write ${nth}`;
      if (!(await this.disturbed(circumstance, () => withReplacement(server, nth, pair)))) break;
    }
    for (let nth = 1; crashes; nth++) {
      this.progress(`a crash after write ${nth} of an update`);
      if (
        !(await this.disturbed(`after a crash at write ${nth} of the update`, () =>
          withCrash(server, nth, pair),
        ))
      )
        break;
    }
    return [...kinds.keys()];
  }

  /** The sample with as many fields changed as still lets an update to it become ready. */
  private async widestChange(): Promise<Resource> {
    const { sample } = this;
    const works = async (judge: Judge, to: Resource): Promise<boolean> => {
      const { steps } =
        judge === this.onServer ? await this.confirm([sample, to]) : await this.attempt([sample, to]);
      const outcome = steps[1]?.outcome;
      return !!outcome && this.isComplete(outcome) && outcome.objects.size <= manyObjects;
    };
    const firsts = this.edits.taken.filter(
      ({ field, value }, index, all) =>
        value !== undefined && !field.isPassedOn && all[index - 1]?.field !== field,
    );
    const widening = [sample];
    for (const edit of firsts.toSorted((a, b) => a.field.path.length - b.field.path.length).slice(0, 12)) {
      const wider = edited(widening[0] as Resource, edit);
      if (this.isAllowed(wider) && (await works(this.quickest, wider))) widening.unshift(wider);
    }
    for (const to of widening.slice(0, -1)) if (await works(this.onServer, to)) return to;
    return sample;
  }

  /** The updates that make the sample name a given object of `kind`. */
  private async referencesTo(kind: Kind): Promise<Pair[]> {
    const pairs: Pair[] = [];
    for (const { object } of this.fixture.given.filter(
      (each) => resourceName(each.kind) === resourceName(kind),
    )) {
      const names = (value: unknown): boolean =>
        JSON.stringify(value ?? null).includes(`"${object.metadata.name}"`);
      const edit = names(this.sample) ? undefined : this.edits.taken.find(({ value }) => names(value));
      const to = edit && edited(this.sample, edit);
      if (to && (await this.onServer.created(to))?.verdict.state === 'ready') pairs.push([this.sample, to]);
    }
    return pairs;
  }

  /** Says whether there was such a run. */
  private async disturbed(circumstance: string, play: () => Promise<Run | undefined>): Promise<boolean> {
    const run = await play();
    const finding = run && (await this.onServer.judge(run, 0));
    if (finding) throw this.failure({ ...finding, circumstance });
    return !!run;
  }

  /** Plays `history` where that costs least, and on the server too if it looks wrong. */
  private async attempt(history: History): Promise<Run> {
    this.counts.changes++;
    const played = await this.inMemory?.play(history);
    if (played && !played.finding) return played.run;
    return this.confirm(played?.finding?.history ?? history, played?.finding);
  }

  /** Plays `history` on the server, and throws what is wrong with it. */
  private async confirm(history: History, suspicion?: Finding): Promise<Run> {
    this.counts.onServer++;
    const { run, finding } = await this.onServer.play(history);
    if (!finding) return run;
    this.progress('a law is broken; looking for the smallest specs that show it');
    let replays = 0;
    const replay = async (smaller: History): Promise<Finding | undefined> => {
      if (replays >= maxShrinksOnServer) return undefined;
      const showsInMemory = suspicion?.law === finding.law;
      if (showsInMemory && (await this.inMemory?.play(smaller))?.finding?.law !== finding.law)
        return undefined;
      replays++;
      return (await this.onServer.play(smaller)).finding;
    };
    throw this.failure(await shrink(finding, this.sample, replay));
  }

  private failure(finding: Finding): Error {
    const { law, history: specs } = finding;
    return Object.assign(new Error(describeFinding(finding, this.seed)), { seed: this.seed, law, specs });
  }

  private draw<T>(values: Arbitrary<T>, count: number): T[] {
    return count > 0 ? fc.sample(values, { numRuns: count, seed: this.seed, unbiased: true }) : [];
  }
}
