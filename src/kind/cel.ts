import { Environment, type ASTNode } from '@marcbachmann/cel-js';

let environment: Environment | undefined;

/** Undefined for a rule that cel-js cannot read. Its syntax is then the API server's to judge. */
export function parseCel(rule: string): ASTNode | undefined {
  environment ??= new Environment({ enableOptionalTypes: true, limits: { maxAstNodes: 2000 } });
  try {
    return environment.parse(rule).ast;
  } catch {
    return undefined;
  }
}

/** The expressions that `node` is made of, from left to right. */
export function operandsOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value') return [];
  return [node.args].flat(2).filter((each) => typeof each !== 'string');
}

const RESERVED = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
);
const ESCAPES: Record<string, string> = {
  __: '__underscores__',
  '.': '__dot__',
  '-': '__dash__',
  '/': '__slash__',
};

/** A field's name as a CEL rule must spell it, or undefined if no rule can reach it. */
export function celName(field: string): string | undefined {
  if (!/^[a-zA-Z_./-][\w./-]*$/.test(field)) return undefined;
  return RESERVED.has(field) ? `__${field}__` : field.replace(/__|[./-]/g, (text) => ESCAPES[text] ?? text);
}
