import { compareQuantities, parseQuantity } from 'cdk8s-operator-kit';

const units = ['Ti', 'Gi', 'Mi', 'Ki', 'T', 'G', 'M', '', 'm'];

/** One spelling for each value, so that writing `2000m` for `2` renders the same child and sends nothing. */
export function shortest(quantity: string | number): string {
  const [best = String(quantity)] = units
    .map((unit) => `${BigInt(Math.round(parseQuantity(quantity) / parseQuantity(`1${unit}`)))}${unit}`)
    .filter((candidate) => candidate.length <= 20 && compareQuantities(candidate, quantity) === 0)
    .sort((a, b) => a.length - b.length);
  return best;
}
