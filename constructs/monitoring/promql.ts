// Prometheus does not start if one rule fails to parse, and its parser checks types too. The library has only
// the grammar, so the types are checked here.
import { parser } from '@prometheus-io/lezer-promql';
import { quoted } from '../workload/problems.js';
import type { RegexChecker } from './check-regex.js';
import { excessOf, respelled } from './promql-tokens.js';

type Node = ReturnType<typeof parser.parse>['topNode'];

const types = { v: 'an instant vector', m: 'a range such as x[5m]', n: 'a number', s: 'a string' };
type Type = keyof typeof types;

/** By name, a pattern for the types of the arguments. Any other function or aggregation takes one vector. */
const signatures: readonly [RegExp, string][] = [
  [/^(pi|time)$/, ''],
  [/^vector$/, 'n'],
  [/^quantile_over_time$/, 'nm'],
  [/_over_time$|^(changes|i?delta|deriv|increase|i?rate|resets)$/, 'm'],
  [/^predict_linear$/, 'mn'],
  [/^days?_|^(hour|minute|month|year)$/, 'v?'],
  [/^round$/, 'vn?'],
  [/^clamp$/, 'vnn'],
  [/^clamp_/, 'vn'],
  [/^(histogram_quantile|quantile|topk|bottomk)$/, 'nv'],
  [/^histogram_fraction$/, 'nnv'],
  [/^count_values$/, 'sv'],
  [/^label_replace$/, 'vssss'],
  [/^label_join$/, 'vsss*'],
];

// These need a feature flag, which the stack does not pass.
const experimentalCalls =
  /^(ts_of_|sort_by_label|limit)|^(start|end|range|step|info|m(in|ax)_of|mad_over_time|start_timestamp|histogram_quantiles|double_exponential_smoothing)$/;
const experimentalNodes = ['AnchoredExpr', 'SmoothedExpr', 'FillModifier'];
const operands = /^(?!(Offset)?Duration).*Expr$|Selector$|^(FunctionCall|(NumberDuration|String)Literal)$/;
const escape = /\\(?:([abfnrtv\\"'])|([0-3][0-7]{2})|x(\p{AHex}{2})|u(\p{AHex}{4})|U(\p{AHex}{8})|)/gu;

// Recovering from an error, as an editor must, can take long.
const strictParser = parser.configure({ strict: true });

class Invalid extends Error {}

function childrenOf(node: Node): Node[] {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** What an offset or a range applies to. The grammar hangs it on all of `a + b`, and Prometheus on `b`. */
function suffixed(node: Node): string {
  let operand = node.firstChild;
  while (operand && /^(Binary|Unary)Expr$/.test(operand.name)) operand = operand.lastChild;
  return operand?.name ?? '';
}

class Checker {
  constructor(
    private readonly source: string,
    private readonly regexes: RegexChecker,
  ) {}

  check(): void {
    const tree = this.parse();
    tree.iterate({
      enter: ({ node }) => {
        if (node.type.isError) this.unreadable(node.from);
        if (experimentalNodes.includes(node.name)) this.fail(node, 'is experimental');
        if (node.name === 'StringLiteral') this.string(node);
      },
    });
    this.operandTypes(tree.topNode);
  }

  private parse(): ReturnType<typeof parser.parse> {
    try {
      return strictParser.parse(respelled(this.source));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return this.unreadable(Number(/\d+/.exec(error.message)?.[0] ?? 0));
    }
  }

  private unreadable(from: number): never {
    const rest = this.source.slice(from).trim();
    throw new Invalid(rest ? `it cannot be read from ${quoted(rest)} on` : 'it ends too soon');
  }

  private text(node: Node | null): string {
    return node ? this.source.slice(node.from, node.to) : '';
  }

  private fail(node: Node, problem: string): never {
    throw new Invalid(`${quoted(this.text(node))} ${problem}`);
  }

  private operandTypes(node: Node): Type[] {
    return childrenOf(node)
      .filter(({ name }) => operands.test(name))
      .map((child) => this.typeOf(child));
  }

  private typeOf(node: Node): Type {
    if (node.name === 'NumberDurationLiteral') return 'n';
    if (node.name === 'StringLiteral') return 's';
    if (node.name === 'VectorSelector') return this.selector(node);
    if (node.name === 'FunctionCall' || node.name === 'AggregateExpr') return this.call(node);
    const [first = 'v', second = 'v'] = this.operandTypes(node);
    const inner = suffixed(node);
    if (/^(MatrixSelector|SubqueryExpr)$/.test(node.name)) {
      if (inner !== node.firstChild?.name) this.fail(node, 'needs parentheses around what the range is for');
      if (
        node
          .getChildren('DurationExpr')
          .some((time) => /^(-[\w.]+|[0.]+(ms|[smhdwy])?)$/.test(this.text(time)))
      )
        this.fail(node, 'needs a duration above zero');
    }
    switch (node.name) {
      case 'BinaryExpr':
        return this.binary(node, first, second);
      case 'MatrixSelector':
        if (inner !== 'VectorSelector')
          this.fail(node, 'needs a colon, as in [5m:], or the range on a metric');
        return 'm';
      case 'SubqueryExpr':
        return first === 'v' ? 'm' : this.fail(node, `needs ${types.v} before the brackets`);
      case 'UnaryExpr':
        return first === 'v' || first === 'n' ? first : this.fail(node, `puts a sign on ${types[first]}`);
      case 'OffsetExpr':
      case 'StepInvariantExpr':
        if (inner === node.name || !/Selector$|^(Subquery|Offset|StepInvariant)Expr$/.test(inner))
          this.fail(node, 'must have its offset or @ just once, right after a metric or a range');
    }
    return first;
  }

  private call(node: Node): Type {
    const name = this.text(node.firstChild).toLowerCase();
    if (experimentalCalls.test(name)) this.fail(node, 'is experimental');
    const [, signature = 'v'] = signatures.find(([names]) => names.test(name)) ?? [];
    const given = this.operandTypes(node.getChild('FunctionCallBody') ?? node).join('');
    if (!new RegExp(`^${signature}$`).test(given)) {
      const wanted = (signature.match(/\w\W?/g) ?? []).map(
        ([type, optional]) => `${optional ? 'optionally ' : ''}${types[type as Type]}`,
      );
      this.fail(node, `must be given ${wanted.join(', then ') || 'no argument'}`);
    }
    return ['pi', 'time', 'scalar'].includes(name) ? 'n' : 'v';
  }

  private binary(node: Node, left: Type, right: Type): Type {
    const has = (...names: string[]): boolean => names.some((name) => node.getChild(name));
    const both = left + right;
    const compares = has('Eql', 'Neq', 'Gtr', 'Gte', 'Lss', 'Lte');
    const combines = has('And', 'Or', 'Unless');
    const matching = node.getChild('MatchingModifierClause');
    const [on = [], copied = []] = (matching?.getChildren('GroupingLabels') ?? []).map((labels) =>
      childrenOf(labels)
        .filter(({ name }) => name.endsWith('LabelName'))
        .map((label) => (label.firstChild ? this.string(label.firstChild) : this.text(label))),
    );
    if (/[ms]/.test(both)) this.fail(node, 'needs an instant vector or a number on each side');
    if (both !== 'vv' && (combines || on.length > 0)) this.fail(node, `needs ${types.v} on each side`);
    if (has('BoolModifier') && !compares) this.fail(node, 'has bool, which is for comparisons');
    if (both === 'nn' && compares && !has('BoolModifier'))
      this.fail(node, 'compares numbers, so it needs bool');
    if (combines && (matching?.getChild('GroupLeft') ?? matching?.getChild('GroupRight')))
      this.fail(node, 'cannot have group_left or group_right');
    if (
      matching?.getChild('On') &&
      new Set([...on, ...copied]).size < new Set(on).size + new Set(copied).size
    )
      this.fail(node, 'has one label both in on() and in its group');
    return both === 'nn' ? 'n' : 'v';
  }

  private selector(node: Node): Type {
    const named = node.getChild('Identifier') !== null;
    const matchers = childrenOf(node.getChild('LabelMatchers') ?? node);
    const selective = matchers.map((matcher) => {
      const [operator, literal] = [this.text(matcher.getChild('MatchOp')), matcher.getChild('StringLiteral')];
      const isName = matcher.name === 'QuotedLabelName';
      if (named && (isName || this.text(matcher.firstChild) === '__name__'))
        this.fail(node, 'names its metric twice');
      if (!operator || !literal) return isName;
      const value = this.string(literal);
      const takesEmpty = operator.endsWith('~') ? this.matchesEmpty(literal, value) : value === '';
      return takesEmpty === operator.startsWith('!');
    });
    return named || selective.includes(true)
      ? 'v'
      : this.fail(node, 'needs a metric, or a label that is not empty');
  }

  private matchesEmpty(node: Node, pattern: string): boolean {
    const verdict = this.regexes.check(pattern);
    return verdict.problem === undefined ? verdict.matchesEmpty : this.fail(node, verdict.problem);
  }

  private string(node: Node): string {
    const text = this.text(node);
    const [quote, body] = [text.charAt(0), text.slice(1, -1)];
    // The grammar lets a string go unclosed, for the sake of editors.
    if (text.length < 2 || !text.endsWith(quote)) this.fail(node, 'has no closing quote');
    if (quote === '`') return body;
    return body.replace(escape, (_, letter?: string, octal?: string, ...hex: (string | undefined)[]) => {
      if (letter && (letter === quote || !`"'`.includes(letter)))
        return '\x07\b\f\n\r\t\v'['abfnrtv'.indexOf(letter)] ?? letter;
      const code = octal ? parseInt(octal, 8) : parseInt(hex[0] ?? hex[1] ?? hex[2] ?? '', 16);
      return code <= 0x10ffff
        ? String.fromCodePoint(code)
        : this.fail(node, 'has a lone backslash; write \\\\');
    });
  }
}

export function badExpression(expr: string, regexes: RegexChecker): string | undefined {
  if (!expr.trim()) return 'is empty; write a PromQL expression';
  const excess = excessOf(expr);
  if (excess) return `${excess}; split it with a recording rule`;
  try {
    new Checker(expr, regexes).check();
    return undefined;
  } catch (error) {
    if (error instanceof Invalid) return `is not PromQL: ${error.message}`;
    throw error;
  }
}
