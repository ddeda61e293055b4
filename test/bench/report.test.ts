import { expect, test } from 'vitest';
import { parseOptions } from '../../bench/options.js';
import { report, withReport } from '../../bench/report.js';
import { addRun, joined, percentile, short, type Figures, type Row } from '../../bench/results.js';
import { sizing } from '../../bench/sizing.js';
import { judgeTargets } from '../../bench/targets.js';

function rowsOf(...runs: [string, number, Figures][]) {
  const rows: Row[] = [];
  for (const run of runs) addRun(rows, ...run);
  return rows;
}

const verdicts = (rows: Row[]) => judgeTargets(rows).map(({ target, value, met }) => [target, value, met]);

const rows = rowsOf(
  ['kit', 1000, { converge: 9, lifeCpu: 4, backlogP99: 10, writes: 4 }],
  ['kit', 1000, { converge: 2, backlogP99: 10, writes: 4.001 }],
  ['kit', 1000, { converge: 3, backlogP99: 10, writes: 4 }],
  ['go-update', 1000, { converge: 2, lifeCpu: 2, backlogP99: 20 }],
  ['go-apply', 1000, { converge: 4, lifeCpu: 3, backlogP99: 10 }],
);

test('the kit is judged against the better Go on each figure, and by its worst count', () => {
  expect(verdicts(rows)).toEqual([
    ['Processor time for the whole life, at 1,000 ÷ go-update', 2, false],
    ['Edit to child, in a backlog, p99, at 1,000 ÷ go-apply', 1, true],
    ['Writes per new resource', 4.001, false],
  ]);
});

test('start-up does not hide how synth grows', () => {
  const stacks = rowsOf(
    ['stacks', 0, { stacks: 2 }],
    ['stacks', 50, { stacks: 2.5 }],
    ['stacks', 500, { stacks: 12 }],
  );
  expect(verdicts(stacks)).toEqual([['Synth of stacks: growth from 50 to 500', 20, false]]);
});

test('cost may grow as fast as the number of resources, and no faster', () => {
  const grown = rowsOf(
    ['kit', 100, { shardRestart: 1, readersCpu: 1 }],
    ['kit', 1000, { shardRestart: 2, readersCpu: 11 }],
  );
  expect(verdicts(grown)).toEqual([
    ['Restart of a shard: growth from 100 to 1,000', 2, true],
    ['Processor time for readers: growth from 100 to 1,000', 11, false],
  ]);
});

test('the report gives medians with their spread', () => {
  const text = report({
    machine: {},
    options: parseOptions([])[0],
    rows,
    failures: ['kopf at 1000: 600 s passed'],
  });
  expect(text).toMatch(/Converging new resources \(s\) +\| 3 \(2–9\) +\| 2 +\| 4 /);
  expect(text).toMatch(/\| 4\.0010 +\| 4 +\| \*\*missed/);
  expect(text).toContain('Failed: kopf at 1000');
});

test('memory is judged both before and after a restart, and a failover by the clock as well', () => {
  const large = rowsOf(
    ['kit', 10_000, { firstMemory: 300, restartMemory: 225, failoverTime: 1.5 }],
    ['go-update', 10_000, { firstMemory: 200, restartMemory: 250, failoverTime: 2 }],
  );
  expect(verdicts(large).map(([, ...verdict]) => verdict)).toEqual([
    [1.5, false],
    [0.9, true],
    [1.5, false],
    [0.75, true],
  ]);
});

test('saved results are pooled', () => {
  const part = (converge: number) => ({
    machine: {},
    options: parseOptions([])[0],
    rows: rowsOf(['kit', 1000, { converge }]),
    failures: [`failure ${converge}`],
  });
  expect(joined([part(1), part(4)])).toMatchObject({
    rows: [{ samples: [1, 4], median: 2.5 }],
    failures: ['failure 1', 'failure 4'],
  });
});

test('sizing follows the line through the measured sizes, and says where it goes past them', () => {
  const measured = rowsOf(
    ['kit', 1000, { converge: 1, cpu: 2, firstMemory: 100, restartMemory: 90 }],
    ['kit', 10_000, { converge: 1, cpu: 11, firstMemory: 150, restartMemory: 190 }],
  );
  expect(sizing(measured).slice(1)).toEqual([
    ['1,000', '100', '2', '', ''],
    ['10,000', '190', '11', '', ''],
    ['30,000, extrapolated', '390', '31', '', ''],
    ['100,000, extrapolated', '1,100', '100', '', ''],
  ]);
  expect(sizing(rows)).toEqual([]);
});

test('the tables replace only what stands between the marks of a page', () => {
  const page = (text: string) => `before\n<!-- bench -->\n\n${text}\n\n<!-- /bench -->\nafter`;
  expect(withReport(page('old'), 'new $1')).toBe(page('new $1'));
  expect(() => withReport('no marks', 'new')).toThrow('needs the lines');
});

test('percentiles go by nearest rank, and figures keep three digits', () => {
  const values = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect([percentile(values, 50), percentile(values, 99), percentile([7], 99)]).toEqual([100, 198, 7]);
  expect([0, 0.12345, 12.345, 12345.6].map(short)).toEqual(['0', '0.123', '12.3', '12,346']);
});

test('--quick gives way to a flag, wherever that stands', () => {
  expect(parseOptions(['--size', '300,30', '--quick'])[0]).toMatchObject({ size: [30, 300], repeats: 1 });
});
