import { figures, rowOf, sizesOf, type Figure, type Row } from './results.js';

export interface Target {
  readonly target: string;
  readonly value: number;
  readonly limit: number;
  readonly met: boolean;
}

const [small, large] = [1000, 10_000];
const counted = (size: number): string => size.toLocaleString('en-US');

/** The project's targets, as far as `rows` can judge them. Times are medians, and counts are the worst run's. */
export function judgeTargets(rows: readonly Row[]): Target[] {
  const targets: Target[] = [];
  const add = (target: string, value: number, limit: number): void => {
    if (!Number.isNaN(value)) targets.push({ target, value, limit, met: value <= limit });
  };
  const at = (figure: Figure, size: number, contender: string): number =>
    rowOf(rows, figure, size, contender)?.median ?? NaN;
  /** The kit against whichever variant of Go does better on this very figure. */
  const againstGo = (title: string, figure: Figure, size: number, limit: number): void => {
    const [best] = ['go-update', 'go-apply']
      .flatMap((name) => rowOf(rows, figure, size, name) ?? [])
      .sort((a, b) => a.median - b.median);
    if (best)
      add(`${title}, at ${counted(size)} ÷ ${best.contender}`, at(figure, size, 'kit') / best.median, limit);
  };

  for (const [title, figure, atSmall, atLarge] of [
    ['Time for the whole life', 'life', 1.15, 1.1],
    ['Processor time for the whole life', 'lifeCpu', 1.8, 1.5],
    ['Peak memory before a restart', 'firstMemory', 2, 0.9],
    ['Peak memory after a restart', 'restartMemory', 2, 0.9],
    [figures.restartTime.title, 'restartTime', 2, 1.5],
  ] as const) {
    againstGo(title, figure, small, atSmall);
    againstGo(title, figure, large, atLarge);
  }
  againstGo(figures.idleP99.title, 'idleP99', large, 1.2);
  add(`${figures.failoverTime.title}, at ${counted(large)} (s)`, at('failoverTime', large, 'kit'), 1);
  againstGo(figures.failoverTime.title, 'failoverTime', large, 1);
  for (const size of sizesOf(rows, 'backlogP99'))
    againstGo(figures.backlogP99.title, 'backlogP99', size, 1.1);
  for (const figure of ['shardRestart', 'readersCpu'] as const) {
    const [few, many] = sizesOf(rows, figure).slice(-2);
    const title = figure === 'readersCpu' ? 'Processor time for readers' : 'Restart of a shard';
    if (few && many)
      add(
        `${title}: growth from ${counted(few)} to ${counted(many)}`,
        at(figure, many, 'kit') / at(figure, few, 'kit'),
        many / few,
      );
  }
  for (const [figure, title, limit] of [
    ['writes', 'Writes per new resource', 4],
    ['steadyWrites', 'Writes in steady state', 0],
    ['restartWrites', 'Writes after a restart', 0],
  ] as const) {
    const own = rows.filter((row) => row.figure === figure && row.contender === 'kit');
    if (own.length > 0) add(title, Math.max(...own.map(({ max }) => max)), limit);
  }

  add('Synth: project ÷ empty', at('synth', 0, 'project') / at('synth', 0, 'empty'), 1.25);
  const [few, many] = sizesOf(rows, 'stacks').filter(Boolean).slice(-2);
  // Start-up is most of a small synth, and would hide any growth.
  const net = (size: number): number => at('stacks', size, 'stacks') - at('stacks', 0, 'stacks');
  if (few && many && net(few) > 0)
    add(`Synth of stacks: growth from ${counted(few)} to ${counted(many)}`, net(many) / net(few), many / few);
  for (const size of sizesOf(rows, 'apply')) {
    add(
      `Applying ${counted(size)} objects: opkit ÷ kubectl`,
      at('apply', size, 'opkit') / at('apply', size, 'kubectl'),
      0.5,
    );
  }
  return targets;
}
