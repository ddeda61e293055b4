// The results as Markdown, which reads in a terminal and goes into the docs as it is.
import { figures, rowOf, short, sizesOf, type Figure, type Results, type Row } from './results.js';
import { sizing } from './sizing.js';
import { judgeTargets } from './targets.js';

function table(lines: readonly string[][]): string {
  const widths =
    lines[0]?.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0))) ?? [];
  const [head = [], ...body] = lines;
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function cell(row: Row | undefined): string {
  if (!row) return '';
  const spread = row.min === row.max ? '' : ` (${short(row.min)}–${short(row.max)})`;
  return short(row.median) + spread;
}

/** One table: the figures in `shown` at one size, with a column for each contender. */
function section(rows: readonly Row[], heading: string, shown: readonly Figure[], size: number): string {
  const own = rows.filter((row) => row.size === size && shown.includes(row.figure));
  const names = [...new Set(own.map(({ contender }) => contender))];
  const lines = shown
    .filter((figure) => own.some((row) => row.figure === figure))
    .map((figure) => {
      const { title, unit } = figures[figure];
      return [
        unit ? `${title} (${unit})` : title,
        ...names.map((name) => cell(rowOf(own, figure, size, name))),
      ];
    });
  const runs = names.map((name) =>
    String(
      Math.max(...own.filter(({ contender }) => contender === name).map(({ samples }) => samples.length)),
    ),
  );
  return table([[heading, ...names], ...lines, ['Runs', ...runs]]);
}

export function report({ machine, options, rows, failures }: Results): string {
  const all = Object.keys(figures) as Figure[];
  const sections = (noun: string, first: Figure, last: Figure): string[] => {
    const shown = all.slice(all.indexOf(first), all.indexOf(last) + 1);
    return sizesOf(rows, ...shown).map((size) =>
      section(rows, size ? `${short(size)} ${noun}` : 'Synth', shown, size),
    );
  };
  const stacks = sizesOf(rows, 'stacks');
  const targets = judgeTargets(rows).map(({ target, value, limit, met }) => [
    target,
    short(value),
    short(limit),
    met ? 'met' : '**missed**',
  ]);
  const leftOut = options.contender.includes('kopf') && options.size.some((size) => size > options.kopfMax);
  return [
    Object.entries(machine)
      .map(([name, value]) => `- ${name}: ${value}`)
      .join('\n'),
    `Each cell is a median, with the least and the most in brackets. Workers: ${options.workers}.` +
      (leftOut ? ` kopf is not run above ${short(options.kopfMax)} resources.` : ''),
    ...sections('resources', 'life', 'readersMemory'),
    ...sections('', 'synth', 'synth'),
    stacks.length > 0 &&
      table([
        ['Stacks', 'npx cdk8s synth (s)'],
        ...stacks.map((size) => [short(size), cell(rowOf(rows, 'stacks', size, 'stacks'))]),
      ]),
    ...sections('objects', 'apply', 'reapply'),
    targets.length > 0 && table([['Target', 'Measured', 'At most', 'Verdict'], ...targets]),
    sizing(rows).length > 0 && table(sizing(rows)),
    ...failures.map((failure) => `Failed: ${failure}`),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** `page` with `text` in the place of what stands between its two marks. */
export function withReport(page: string, text: string): string {
  const marked = /(<!-- bench -->\n)[^]*(<!-- \/bench -->)/;
  if (!marked.test(page))
    throw new Error('the page for --into needs the lines <!-- bench --> and <!-- /bench -->');
  return page.replace(marked, (_all, start: string, end: string) => `${start}\n${text}\n\n${end}`);
}
