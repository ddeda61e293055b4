import type { Options } from './options.js';

/** Every figure, in the order of the report. Less is better. */
export const figures = {
  life: { title: 'The whole life', unit: 's' },
  lifeCpu: { title: '…its processor time', unit: 's' },
  converge: { title: 'Converging new resources', unit: 's' },
  firstStatus: { title: '…of which, to the first status', unit: 's' },
  cpu: { title: '…its processor time', unit: 's' },
  serverCpu: { title: "…the API server's", unit: 's' },
  writes: { title: '…writes per resource', unit: '' },
  reads: { title: '…reads in all', unit: '' },
  rollout: { title: 'Rolling out', unit: 's' },
  rolloutCpu: { title: '…its processor time', unit: 's' },
  rolloutWrites: { title: '…writes per resource', unit: '' },
  upgrade: { title: 'Upgrading', unit: 's' },
  upgradeCpu: { title: '…its processor time', unit: 's' },
  upgradeWrites: { title: '…writes per resource', unit: '' },
  steadyWrites: { title: 'Writes in steady state', unit: '' },
  restartTime: { title: 'Restart to first edit served', unit: 's' },
  restartWrites: { title: '…other writes', unit: '' },
  failoverTime: { title: 'Winning the lease to first edit served', unit: 's' },
  failoverGap: { title: "…from the last leader's SIGTERM", unit: 's' },
  failoverWrites: { title: '…other writes', unit: '' },
  idleP99: { title: 'Edit to child, idle, p99', unit: 'ms' },
  idleP50: { title: '…p50', unit: 'ms' },
  backlogP99: { title: 'Edit to child, in a backlog, p99', unit: 'ms' },
  backlogP50: { title: '…p50', unit: 'ms' },
  backlogEdits: { title: '…edits that fitted in it', unit: '' },
  convergeMemory: { title: 'Peak memory, converging', unit: 'MiB' },
  firstMemory: { title: '…before any restart', unit: 'MiB' },
  restartMemory: { title: '…after one', unit: 'MiB' },
  standbyMemory: { title: '…of a standby', unit: 'MiB' },
  shardRestart: { title: 'Restart of a shard to first edit served, a namespace each', unit: 's' },
  shardLists: { title: '…lists', unit: '' },
  readers: { title: 'Edit of one object that all read, to the last status', unit: 's' },
  readersCpu: { title: '…its processor time', unit: 's' },
  readersMemory: { title: '…peak memory', unit: 'MiB' },
  synth: { title: 'npx cdk8s synth', unit: 's' },
  stacks: { title: 'npx cdk8s synth of stacks', unit: 's' },
  apply: { title: 'Applying new objects', unit: 's' },
  reapply: { title: '…again, unchanged', unit: 's' },
};

export type Figure = keyof typeof figures;
export type Figures = Partial<Record<Figure, number>>;
export type Recorder = (contender: string, size: number, values: Figures) => void;

/** One figure of one contender at one size, over all its runs. */
export interface Row {
  readonly figure: Figure;
  readonly size: number;
  readonly contender: string;
  readonly unit: string;
  readonly samples: readonly number[];
  readonly median: number;
  readonly min: number;
  readonly max: number;
}

export interface Results {
  readonly machine: Readonly<Record<string, string>>;
  readonly options: Options;
  readonly rows: Row[];
  /** The runs that gave no figures, and why. */
  readonly failures: string[];
}

/** By nearest rank. */
export function percentile(values: readonly number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? NaN;
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export function rowOf(
  rows: readonly Row[],
  figure: Figure,
  size: number,
  contender: string,
): Row | undefined {
  return rows.find((row) => row.figure === figure && row.size === size && row.contender === contender);
}

export function addRun(rows: Row[], contender: string, size: number, values: Figures): void {
  for (const [figure, value] of Object.entries(values) as [Figure, number][]) {
    const old = rowOf(rows, figure, size, contender);
    const samples = [...(old?.samples ?? []), value];
    const spread = { median: median(samples), min: Math.min(...samples), max: Math.max(...samples) };
    rows[old ? rows.indexOf(old) : rows.length] = {
      figure,
      size,
      contender,
      unit: figures[figure].unit,
      samples,
      ...spread,
    };
  }
}

/** Several measurements as one: the runs of a figure are pooled. */
export function joined(parts: readonly Results[]): Results {
  const rows: Row[] = [];
  for (const { figure, size, contender, samples } of parts.flatMap((part) => part.rows))
    for (const sample of samples) addRun(rows, contender, size, { [figure]: sample });
  return {
    machine: Object.fromEntries(parts.toReversed().flatMap(({ machine }) => Object.entries(machine))),
    options: (parts[0] as Results).options,
    rows,
    failures: parts.flatMap(({ failures }) => failures),
  };
}

/** The sizes at which any of these figures was measured, the smallest first. */
export function sizesOf(rows: readonly Row[], ...wanted: Figure[]): number[] {
  return [...new Set(rows.filter(({ figure }) => wanted.includes(figure)).map(({ size }) => size))].sort(
    (a, b) => a - b,
  );
}

/** Three digits, or all of a larger whole part. A count just above a whole number must not pass for it. */
export function short(value: number): string {
  const text = (value >= 1000 ? Math.round(value) : Number(value.toPrecision(3))).toLocaleString('en-US', {
    maximumFractionDigits: 4,
  });
  const exact = value.toFixed(4);
  return value < 10 && Number(text) !== Number(exact) && Number.isInteger(Number(text)) ? exact : text;
}
