import { rowOf, short, sizesOf, type Figure, type Row } from './results.js';

const extrapolated = [30_000, 100_000];

/** Each is the greatest of its figures. */
const columns: Record<string, Figure[]> = {
  'Peak memory (MiB)': ['firstMemory', 'restartMemory'],
  'Processor time to create all (s)': ['cpu'],
  '…to upgrade all (s)': ['upgradeCpu'],
  'Restart (s)': ['restartTime'],
};

/** What one instance of the kit needs: at the two largest sizes measured, and on the straight line through them. */
export function sizing(rows: readonly Row[]): string[][] {
  const own = rows.filter(({ contender }) => contender === 'kit');
  const [small, large] = sizesOf(own, 'converge').slice(-2);
  if (!small || !large) return [];
  const at = (shown: Figure[], size: number): number =>
    Math.max(...shown.map((figure) => rowOf(own, figure, size, 'kit')?.median ?? NaN));
  const line = (size: number): string[] => [
    short(size) + (size > large ? ', extrapolated' : ''),
    ...Object.values(columns).map((shown) => {
      const each = (at(shown, large) - at(shown, small)) / (large - small);
      const value = at(shown, small) + each * (size - small);
      return Number.isNaN(value) ? '' : short(Number(value.toPrecision(size > large ? 2 : 3)));
    }),
  ];
  const sizes = [small, large, ...extrapolated.filter((size) => size > large)];
  return [['Resources on one instance', ...Object.keys(columns)], ...sizes.map(line)];
}
