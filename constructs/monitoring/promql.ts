// Only the grammar is checked here. promtool checks types, functions and regular expressions.
import { parser } from '@prometheus-io/lezer-promql';
import { quoted } from '../workload/problems.js';
import { excessOf, respelled } from './promql-tokens.js';

// Recovering from an error, as an editor must, can take long.
const strictParser = parser.configure({ strict: true });

export function badExpression(expr: string): string | undefined {
  if (!expr.trim()) return 'is empty; write a PromQL expression';
  const excess = excessOf(expr);
  if (excess) return `${excess}; split it with a recording rule`;
  try {
    strictParser.parse(respelled(expr));
    return undefined;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const rest = expr.slice(Number(/\d+/.exec(error.message)?.[0] ?? 0)).trim();
    return `is not PromQL: ${rest ? `it cannot be read from ${quoted(rest)} on` : 'it ends too soon'}`;
  }
}
