// Tries one history. It is judged in memory first, and the API server has the last word on all that looks wrong there.
import type { Fixture } from '../check/fixture.js';
import { DryRuns } from './dry-runs.js';
import type { History, Resource } from './fields.js';
import { describeFinding, type Finding } from './finding.js';
import { InMemory } from './in-memory.js';
import { Judge, type JudgeProps, type Run } from './judge.js';
import { OnServer } from './on-server.js';
import { shrink } from './shrink.js';
import type { Settled } from './world.js';

export interface ProberProps extends Pick<JudgeProps, 'isGuess' | 'hint'> {
  readonly fixture: Fixture;
  readonly sample: Resource;
  readonly seed: number;
  readonly progress: (line: string) => void;
}

const maxShrinksOnServer = 40;
const manyObjects = 40;

/** A spec that gives more objects than this allows is played on the server only if it looks wrong. */
export function isSmall(outcome: Settled): boolean {
  return outcome.objects.size <= manyObjects;
}

export class Prober {
  readonly server: OnServer;
  readonly onServer: Judge;
  /** Unset if the sample does not do there what it does on the server. */
  inMemory?: Judge;
  readonly counts = { changes: 0, onServer: 0 };
  /** The sample's, in memory. It stops short of ready if it needs `simulate`. */
  private baseline?: Settled;

  constructor(readonly props: ProberProps) {
    const { fixture, isGuess, hint } = props;
    const isComplete = ({ verdict }: Settled): boolean => verdict.state === 'ready';
    this.server = new OnServer(fixture);
    this.onServer = new Judge(this.server, { ignore: fixture.ignore, isGuess, hint, isComplete });
  }

  async start(): Promise<void> {
    const { fixture, sample, isGuess, hint, progress } = this.props;
    const real = (await this.confirm([sample])).steps[0]?.outcome;
    const { admit, refusalOf } = new DryRuns(fixture);
    const world = new InMemory({ fixture, admit, refusalOf });
    const judge = new Judge(world, { ignore: fixture.ignore, isGuess, hint, isComplete: this.isComplete });
    const { run, finding } = await judge.play([sample]);
    const outcome = run.steps[0]?.outcome;
    const mayWait = !!fixture.simulate && outcome?.verdict.state === 'waiting';
    if (!finding && outcome?.objects.size === real?.objects.size && (mayWait || this.isComplete(outcome)))
      [this.inMemory, this.baseline] = [judge, outcome];
    else
      progress('the sample does not get as far with no cluster, so every change is made on the API server');
  }

  readonly isComplete = (outcome: Settled | undefined): boolean => {
    const { state, reason } = outcome?.verdict ?? {};
    return state === 'ready' || (state === 'waiting' && reason === this.baseline?.verdict.reason);
  };

  /** The outcome of a new resource. Undefined if the API server refuses it. */
  created(resource: Resource): Promise<Settled | undefined> {
    return (this.inMemory ?? this.onServer).created(resource);
  }

  /** Plays `history` where that costs least, and on the server too if it looks wrong. `advice` replaces the law's. */
  async attempt(history: History, advice?: string): Promise<Run> {
    this.counts.changes++;
    const played = await this.inMemory?.play(history);
    if (played && !played.finding) return played.run;
    return this.confirm(played?.finding?.history ?? history, played?.finding, advice);
  }

  /** Plays `history` on the server, and throws what is wrong with it. */
  async confirm(history: History, suspicion?: Finding, advice?: string): Promise<Run> {
    this.counts.onServer++;
    const { run, finding } = await this.onServer.play(history);
    if (!finding) return run;
    const mayShow = async (smaller: History): Promise<boolean> =>
      suspicion?.law !== finding.law || (await this.inMemory?.play(smaller))?.finding?.law === finding.law;
    const replay = async (smaller: History): Promise<Finding | undefined> =>
      (await this.onServer.play(smaller)).finding;
    return this.fail({ ...finding, advice }, finding.history, mayShow, replay);
  }

  /** Throws the smallest form of `finding`. `mayShow` is a cheap way to rule a history out. */
  async fail(
    finding: Finding,
    history: History,
    mayShow: (history: History) => boolean | Promise<boolean>,
    replay: (history: History) => Promise<Finding | undefined>,
  ): Promise<Run> {
    const { sample, seed, progress } = this.props;
    progress('a law is broken; looking for the smallest specs that show it');
    let [smallest, replays] = [finding, 0];
    await shrink(history, sample, async (smaller) => {
      if (replays === maxShrinksOnServer || !(await mayShow(smaller))) return false;
      replays++;
      const found = await replay(smaller);
      if (found?.law === finding.law) smallest = found;
      return found === smallest;
    });
    const { law, history: specs } = smallest;
    throw Object.assign(new Error(describeFinding({ ...smallest, advice: finding.advice }, seed)), {
      seed,
      law,
      specs,
    });
  }
}
