// Goes on from a sample that works: every field, then combinations, then stale views.
import { isDeepStrictEqual } from 'node:util';
import fc, { type Arbitrary } from 'fast-check';
import { withoutStringData, type Desired } from '../../src/converge/desired.js';
import { isEmptyObjectOrList } from '../../src/converge/fields.js';
import { canonical, type Schema } from '../../src/kind/openapi.js';
import { editable } from '../../src/util/frozen.js';
import type { Fixture } from '../check/fixture.js';
import { valueAt } from '../field-path.js';
import { Collisions } from './collisions.js';
import {
  anyEdit,
  combinations,
  corners,
  edited,
  fieldsOf,
  isWithin,
  nameField,
  otherBases,
  skipping,
  switchesFor,
  type Edit,
  type Field,
  type History,
  type Resource,
} from './fields.js';
import { show } from './finding.js';
import { lostZero, unseenEdits } from './hints.js';
import type { ExploreOptions, ExploreReport } from './options.js';
import { isSmall, Prober } from './prober.js';
import { printProgress } from './progress.js';
import { schemaOf } from './schema-of.js';
import { StaleViews } from './stale-views.js';
import { extremesOf, randomValues } from './values.js';
import { differ } from './world.js';

const inMemoryPerStep = 10;
/** Past this many edits, a text gets fewer values, and awkward ones are tried only in a new resource. */
const manyEdits = 200;
const [fewSwitches, manySwitches] = [3, 16];

/** Throws at once if `options` are wrong. */
export async function explorerFor(fixture: Fixture, options: ExploreOptions): Promise<Explorer> {
  const { kind, object } = fixture.resource;
  const { name, labels, annotations } = object.metadata;
  const { status, ...body } = withoutStringData(object as Desired);
  const sample = editable({ ...body, metadata: { name, labels, annotations } });
  return new Explorer(fixture, sample, await schemaOf(fixture.plane, kind, sample), options);
}

class Explorer {
  private readonly seed: number;
  private readonly steps: number;
  private readonly fields: readonly Field[];
  private readonly isLarge: boolean;
  private readonly isAllowed: (resource: Resource) => boolean;
  private readonly progress: (line: string, isLast?: boolean) => void;
  private readonly prober: Prober;
  private readonly covered: string[] = [];
  private readonly collisions = new Collisions();
  private readonly hints = new Set<string>();
  /** Those that the controller has acted on, and those that it or the server has refused. */
  private readonly edits = { taken: [] as Edit[], refused: [] as Edit[] };
  /** Those that fields have been tried in. */
  private readonly bases = new Set<string>();
  /** Those that have changed nothing. */
  private readonly idle: Field[] = [];
  /** For each field, the histories in which it made a difference. */
  private readonly effective: History[][] = [];

  constructor(
    fixture: Fixture,
    private readonly sample: Resource,
    schema: Schema,
    options: ExploreOptions,
  ) {
    const { seed = 1, steps = 20, values = {}, skip = [], onProgress } = options;
    if (!Number.isInteger(steps) || steps < 0)
      throw new Error(`explore: steps is ${steps}; use a whole number, 0 or more`);
    [this.seed, this.steps] = [seed, steps];
    this.fields = fieldsOf(schema, sample, { values, skip, seed });
    this.isLarge = this.fields.flatMap((field) => field.values).length > manyEdits;
    this.isAllowed = skipping(sample, skip);
    this.progress = onProgress ? (line) => onProgress(line) : printProgress(sample.kind);
    const guessed = this.fields.filter(({ isPassedOn, isGiven }) => isPassedOn && !isGiven);
    const isGuess = (resource: Resource): boolean =>
      guessed.some(({ path }) => {
        const value = valueAt(resource, path);
        return value !== undefined && !isDeepStrictEqual(value, valueAt(sample, path));
      });
    for (const text of unseenEdits(fixture)) this.hints.add(text);
    const hint = (text: string): void => void this.hints.add(text);
    this.prober = new Prober({ fixture, sample, seed, isGuess, hint, progress: this.progress });
  }

  /** With `crashes`, it also crashes the operator after each write of an update. */
  async run({ crashes }: { readonly crashes: boolean }): Promise<ExploreReport> {
    const { prober, seed, covered, hints } = this;
    await this.trySpecs();
    const delayed = await new StaleViews(prober, this.edits.taken).run(crashes);

    const { changes, onServer } = prober.counts;
    const names = this.fields.map(({ name }) => name);
    const fields = names.filter((name) => covered.some((each) => isWithin(each, name)));
    const untried = names.filter((name) => !fields.includes(name));
    if (untried.length > 0)
      hints.add(`No other value was valid for ${untried.join(', ')}; give some in "values"`);
    this.progress(
      `${fields.length} fields and ${changes} changes, ${onServer} of them on the API server, with seed ${seed}`,
      true,
    );
    for (const hint of hints) this.progress(`hint: ${hint}`, true);
    return { seed, fields, untried, hints: [...hints], changes, onServer, delayed };
  }

  /** Every field, and then combinations. This is all that the seed chooses. */
  async trySpecs(): Promise<void> {
    const { prober } = this;
    await prober.start();
    for (const [index, field] of this.fields.entries()) {
      this.progress(`field ${index + 1} of ${this.fields.length}: ${field.name}`);
      const rebased = await this.rebased(field);
      await this.tryField(rebased);
      for (const side of ['maximum', 'minimum'] as const) await this.tryExtremes(rebased, side);
    }
    this.progress('fields that depend on others');
    for (const field of this.idle)
      if (!(await this.worksBesideAnother(field)))
        this.hints.add(`${field.name} changes nothing in the cluster`);
    const { taken } = this.edits;
    for (const resource of [...corners(this.sample, taken), ...this.collisions.resources()])
      if (this.isAllowed(resource)) await prober.attempt([resource]);
    if (prober.inMemory) await this.confirmFields(Math.ceil((this.steps * 2) / 3));
    await this.tryCombinations(Math.floor(this.steps / 3));
  }

  stop(): Promise<void> {
    return this.prober.server.operator.stop();
  }

  /** `field` with a base that the controller acts on, if there is one. */
  private async rebased(field: Field): Promise<Field> {
    const { prober, sample } = this;
    for (const base of [field.base, ...otherBases(field, sample, this.fields, this.edits.taken)]) {
      if (!this.isAllowed(base) || !prober.isComplete(await prober.created(base))) continue;
      if (base !== field.base && !this.bases.has(canonical(base)))
        await prober.attempt([sample, base, sample]);
      this.bases.add(canonical(base));
      return { ...field, base };
    }
    return field;
  }

  private async tryField(field: Field): Promise<void> {
    const { prober } = this;
    const { name, base, schema } = field;
    const from = prober.isComplete(await prober.created(base)) ? base : this.sample;
    const start = await prober.created(from);
    const effective: History[] = [];
    const taken: Resource[] = [];
    const outcomes = new Map([[valueAt(from, field.path), start]]);
    let [isCovered, hasUpdated] = [false, false];
    // Where what leads to the field is refused, the field cannot show what it does. One that its base needs has shown it.
    let hasEffect = from !== base || (field.isGiven && field.values.includes(valueAt(base, field.path)));
    for (const value of this.valuesFor(field)) {
      const to = edited(base, { field, value });
      if (!this.isAllowed(to)) continue;
      // A controller is most likely to take what is empty for what has not changed.
      const isEmpty = !value || isEmptyObjectOrList(value);
      const isUpdate = name !== nameField && (!this.isLarge || !hasUpdated || isEmpty);
      const history = isUpdate ? [from, to, from] : [to];
      let { steps } = await prober.attempt(history);
      const created = await prober.created(to);
      // A webhook may look for the object that the value names, and a dry run has no given objects beside it.
      if (!created && prober.inMemory && field.isGiven) ({ steps } = await prober.confirm(history));
      const [before, after] = steps.map(({ outcome }) => outcome);
      isCovered ||= !!(created ?? after);

      const isTaken = prober.isComplete(created);
      if (name !== nameField) this.edits[isTaken ? 'taken' : 'refused'].push({ field, value });
      if (isTaken && name !== nameField) taken.push(to);
      if (isTaken) outcomes.set(value, created);
      if (isTaken && name !== nameField && created && start)
        this.collisions.note(to, { field, value }, created, start);
      if (created && !isTaken && isUpdate) await prober.attempt([to, from]);
      if (created?.verdict.state === 'waiting' && !isTaken && isEmpty && from === base)
        this.hints.add(`With ${name} ${show(value)} it never becomes ready, for ${created.verdict.reason}`);
      const differs = before && after ? differ(before, after) : !!created;
      hasUpdated ||= differs && isUpdate && isTaken;
      hasEffect ||= differs;
      if (differs && created && isSmall(created)) effective.push(history);
    }
    for (const text of lostZero(name, outcomes)) this.hints.add(text);
    // Where the base has no value, none of those histories has changed one.
    if (taken.length > 1 && valueAt(base, field.path) === undefined) await prober.attempt(taken.slice(0, 2));
    // A required field that an author has given one value is tried with what holds it.
    if (!isCovered && !(field.isGiven && field.values.length === 0)) return;
    this.covered.push(name);
    this.effective.push(effective);
    if (!hasEffect && isCovered && !schema.properties && !field.isPassedOn) this.idle.push(field);
  }

  /** These stay out of combinations, where another field could turn on a loop that counts up to one. */
  private async tryExtremes(field: Field, side: 'minimum' | 'maximum'): Promise<void> {
    const { name, base, schema, isGiven, isPassedOn } = field;
    if (isGiven || isPassedOn) return;
    const advice = `Give ${name} a ${side} in the schema, or throw a TerminalError where it is out of range.`;
    let lastSize = Infinity;
    for (const value of extremesOf(schema, side)) {
      // Nothing can interrupt a loop that counts this far, so its cause is printed first.
      if (Math.abs(value) === 2 ** 31 - 1)
        this.progress(`${name} at ${value}; if that hangs, give it a ${side}`, true);
      const to = edited(base, { field, value });
      const [step] = this.isAllowed(to) ? (await this.prober.attempt([to], advice)).steps : [];
      if (!step || !this.prober.isComplete(step.outcome)) return;
      const size = canonical([...step.outcome.objects.values()]).length;
      if (size > 2 * lastSize)
        return void this.hints.add(`${name} has no ${side}, and what the controller makes grows with it`);
      lastSize = size;
    }
  }

  /** Whether a field that has changed nothing does so once another is set, as `maxSurge` does with a strategy. */
  private async worksBesideAnother(field: Field): Promise<boolean> {
    const { taken } = this.edits;
    const edit = taken.find((each) => each.field === field);
    if (!edit) return false;
    for (const other of switchesFor(field, taken).slice(0, this.isLarge ? fewSwitches : manySwitches)) {
      const from = edited(field.base, other);
      const history = [from, edited(from, edit), from];
      if (!history.every(this.isAllowed)) continue;
      const [before, after] = (await this.prober.attempt(history)).steps;
      if (before && after && differ(before.outcome, after.outcome)) return true;
    }
    return false;
  }

  /** In a large schema a text gets a plain value, the shortest, the longest, and one more that depends on the seed. */
  private valuesFor({ name, schema, values, isGiven }: Field): readonly unknown[] {
    if (!this.isLarge || schema.type !== 'string' || schema.enum || isGiven) return values;
    const texts = values.filter((value) => typeof value === 'string').toSorted((a, b) => a.length - b.length);
    const kept: unknown[] = [
      texts[0],
      texts.at(-1),
      texts[Math.abs(this.seed + name.length) % texts.length],
      undefined,
    ];
    return values.filter((value, index) => index === 0 || kept.includes(value));
  }

  /** One change of each field before a second of any. */
  private async confirmFields(count: number): Promise<void> {
    const [fields = []] = this.draw(
      fc.shuffledSubarray(this.effective, { minLength: this.effective.length }),
      1,
    );
    const ranked = fields.flatMap((histories) => histories.map((history, rank) => ({ history, rank })));
    const chosen = ranked.toSorted((a, b) => a.rank - b.rank).slice(0, count);
    for (const [index, { history }] of chosen.entries()) {
      this.progress(`change ${index + 1} of ${chosen.length} on the API server`);
      await this.prober.confirm(history);
    }
  }

  private async tryCombinations(onServer: number): Promise<void> {
    const { prober } = this;
    const { taken, refused } = this.edits;
    if (taken.length === 0) return;
    const random = [...new Set(taken.map(({ field }) => field))]
      .filter(({ isGiven, isPassedOn }) => !isGiven && !isPassedOn)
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
    const drawn = this.draw(pairs, prober.inMemory ? this.steps * inMemoryPerStep : this.steps);
    let confirmed = 0;
    for (const [index, pair] of drawn.entries()) {
      this.progress(`combination ${index + 1} of ${drawn.length}`);
      if (!pair.every(this.isAllowed) || isDeepStrictEqual(pair[0], pair[1])) continue;
      const { steps } = await prober.attempt(pair);
      const isFit = steps.length > 1 && steps.every(({ outcome }) => isSmall(outcome));
      if (prober.inMemory && isFit && confirmed++ < onServer) await prober.confirm(pair);
    }
  }

  private draw<T>(values: Arbitrary<T>, count: number): T[] {
    return count > 0 ? fc.sample(values, { numRuns: count, seed: this.seed, unbiased: true }) : [];
  }
}
