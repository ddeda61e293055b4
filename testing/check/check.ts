import type { ControlPlane } from '../../src/control-plane/types.js';
import { annotatedVerdict } from '../../src/controller/cause.js';
import { hashAnnotation } from '../../src/controller/ownership.js';
import { runAnnotation } from '../../src/controller/records.js';
import { readyCondition, type Status } from '../../src/controller/status.js';
import { isCustomKind } from '../../src/kind/define.js';
import { describeObject, type StoredObject } from '../../src/kube/kind.js';
import { explorerFor } from '../explore/explore.js';
import { changeValues, fieldsSet, handEdits, tryPatch } from './drift.js';
import { LeakDetector } from './secrecy.js';
import type { CheckOptions, CheckReport } from './options.js';
import { withFixture, type Fixture } from './fixture.js';
import { TestOperator } from './operator.js';
import { Expected, isIgnored, leftBehind, withOwnStatus, type Objects } from './state.js';
import { ControllerFault, Trial } from './trial.js';

type CheckName = 'convergence' | 'second pass' | 'secrecy' | 'drift' | 'deletion' | 'crash recovery';

/** One thing that a user does to the resource, and what the operator must then reach. */
interface Step {
  readonly name: 'creation' | 'update' | 'deletion';
  act(trial: Trial, crashAfter?: number): Promise<unknown>;
  problem(objects: Objects, trial: Trial): string | undefined;
}

/**
 * Puts a resource through its life many times, with the operator running as its ServiceAccount. It rejects
 * unless the resource becomes ready, a second pass writes nothing, sensitive fields reach only Secrets, deletion leaves
 * nothing behind, drift is put back, and a crash after any one write ends in the same state as no crash. With `explore`
 * it then does the like for other specs, which it makes from the kind's schema.
 */
export function checkController<Inputs extends Record<string, unknown>>(
  plane: ControlPlane,
  options: CheckOptions<Inputs>,
): Promise<CheckReport> {
  return withFixture(plane, options, async (fixture) => {
    const { explore, update } = options;
    const explorer = explore ? await explorerFor(fixture, explore === true ? {} : explore) : undefined;
    const report = await new Check(fixture, update).run();
    if (!explorer) return report;
    return { ...report, explored: await explorer.run({ crashes: !update }).finally(() => explorer.stop()) };
  });
}

class Check {
  private readonly steps: Step[];
  private readonly operator: TestOperator;

  constructor(
    private readonly fixture: Fixture,
    update: object | undefined,
  ) {
    const { plane, resource } = fixture;
    const problem = (objects: Objects): string | undefined => this.unready(objects);
    const patch = (): Promise<unknown> => plane.request('PATCH', resource.path, update);
    this.operator = new TestOperator(fixture);
    this.steps = [
      { name: 'creation', act: (trial, crashAfter) => trial.begin(crashAfter), problem },
      ...(update ? [{ name: 'update', act: patch, problem } as const] : []),
      {
        name: 'deletion',
        act: () => plane.request('DELETE', resource.path, { propagationPolicy: 'Background' }),
        problem: (objects, trial) =>
          leftBehind(objects, resource.path, trial.recorder.created, fixture.ignore),
      },
    ];
  }

  run(): Promise<CheckReport> {
    return this.runAll().finally(() => this.operator.stop());
  }

  private async runAll(): Promise<CheckReport> {
    const first = new Map<Step, Objects>();
    const secrecy = new LeakDetector(this.fixture);
    const { landed: writes } = await this.live(undefined, async (trial, step) => {
      const objects = await this.converge(trial, step);
      first.set(step, objects);
      // An operator that stops first sends the Events that it has queued.
      if (step.name === 'deletion') await this.operator.stop();
      else await this.checking('second pass', () => this.secondPass(trial));
      await this.checking('secrecy', () => secrecy.check(objects, trial.recorder));
    });

    const expected = new Map<Step, Expected>();
    const drifts: string[] = [];
    await this.live(undefined, async (trial, step) => {
      const objects = await this.converge(trial, step);
      const state = new Expected(
        [this.compared(first.get(step) as Objects), this.compared(objects)],
        this.fixture.ignore,
      );
      expected.set(step, state);
      if (step === this.steps.at(-2)) drifts.push(...(await this.drift(trial, objects, state)));
    });

    // A run may send more or fewer writes than the first did, so this goes on until one ends before its crash point.
    for (let crashes = 0; ; crashes++) {
      const { landed } = await this.live(crashes + 1, async (trial, step) => {
        const problemOf = (objects: Objects): string | undefined =>
          step.problem(objects, trial) ?? expected.get(step)?.mismatch(this.compared(objects));
        await this.checking(
          'crash recovery',
          () => trial.settle(problemOf),
          () => {
            const write = trial.recorder.landed[crashes];
            return write ? `After a crash that followed write ${crashes + 1}, ${write}` : 'Before any crash';
          },
        );
      });
      if (landed.length <= crashes) return { writes, crashes, drifts, sensitive: secrecy.fields };
    }
  }

  private compared(objects: Objects): Objects {
    return withOwnStatus(objects, this.fixture.resource.path, this.fixture);
  }

  private async live(
    crashAfter: number | undefined,
    afterEach: (trial: Trial, step: Step) => Promise<void>,
  ): Promise<Trial['recorder']> {
    const trial = new Trial(this.fixture, this.operator);
    try {
      for (const step of this.steps) {
        // The state after the crash was as it should be, so the update would show nothing new.
        if (step.name === 'update' && trial.recorder.landed.length >= trial.recorder.crashAfter) continue;
        await step.act(trial, crashAfter);
        await afterEach(trial, step);
      }
      return trial.recorder;
    } finally {
      await trial.end();
    }
  }

  private converge(trial: Trial, step: Step): Promise<Objects> {
    return this.checking(
      step.name === 'deletion' ? 'deletion' : 'convergence',
      () => trial.settle((objects) => step.problem(objects, trial)),
      () => `After its ${step.name}`,
    );
  }

  private async secondPass(trial: Trial): Promise<void> {
    const { attempts } = trial.recorder;
    const before = attempts.length;
    await this.operator.restart();
    await trial.settle(() => {
      if (attempts.length === before) return undefined;
      throw new ControllerFault(
        `Nothing had changed, but a restarted operator sent ${attempts.slice(before).join(', ')}`,
      );
    });
  }

  /** Changes each object that the operator wrote, then deletes each that it created, one at a time. */
  private async drift(trial: Trial, start: Objects, expected: Expected): Promise<string[]> {
    const { plane, resource } = this.fixture;
    const { created } = trial.recorder;
    const done: string[] = [];
    let objects = start;
    const putBack = async (what: string): Promise<void> => {
      objects = await this.checking(
        'drift',
        // Status may legitimately record the repair.
        () => trial.settle((now) => expected.mismatch(now, { status: false }) ?? this.unready(now)),
        () => `After the check ${what}`,
      );
      done.push(what);
    };
    for (const path of start.keys()) {
      const live = objects.get(path);
      if (!live || path === resource.path || isIgnored(this.fixture.ignore, live.kind)) continue;
      const name = `${live.kind} ${live.metadata.name}`;
      const sent = created.get(path);
      const fields = fieldsSet(
        live,
        sent ? { sent } : { original: trial.tracked.originals.get(path) ?? live },
      );
      const fixed = fields.filter((field) => expected.isFixed(objects, path, field));
      const changed = await changeValues(plane, path, live, fixed);
      if (changed > 0) await putBack(`changed ${changed} of the fields of ${name}`);
      // A Job that has run is not run again.
      if (!sent || !objects.has(path) || live.metadata.annotations?.[runAnnotation]) continue;
      await plane.request('DELETE', path, { propagationPolicy: 'Background' });
      await putBack(`deleted ${name}`);
      // In an object that is not rendered, an item with another key may rightly be taken for someone else's.
      if (!live.metadata.annotations?.[hashAnnotation]) continue;
      for (const { what, patch } of handEdits(live, fixed)) {
        if (!(await tryPatch(plane, `${path}?dryRun=All`, patch))) continue;
        // An operator that remembered the last edits would take the check for a competing controller, and back off.
        await this.operator.restart();
        await plane.request('PATCH', path, patch);
        await putBack(`${what} in ${name}`);
      }
    }
    return done;
  }

  private unready(objects: Objects): string | undefined {
    const { kind, path } = this.fixture.resource;
    const self: (StoredObject & { status?: Status }) | undefined = objects.get(path);
    if (!self) return 'The resource is gone';
    const annotated = annotatedVerdict(self);
    if (annotated) return `It is not ready, for ${annotated.reason}: ${annotated.message}`;
    const ready = readyCondition(self.status);
    if (!isCustomKind(kind) && !(this.fixture.writesStatus && ready)) return undefined;
    if (!ready || (self.status?.observedGeneration ?? self.metadata.generation) !== self.metadata.generation)
      return 'It has no status for its latest spec';
    return ready.status === 'True' ? undefined : `It is not ready, for ${ready.reason}: ${ready.message}`;
  }

  private async checking<T>(check: CheckName, work: () => Promise<T>, when?: () => string): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ControllerFault)) throw error;
      const title = `${describeObject(this.fixture.resource.object)} fails the check of ${check}.`;
      throw new Error(`${title}${when ? ` ${when()}:` : ''}\n${error.message}`);
    }
  }
}
