import { keyOf } from '../../src/kube/kind.js';
import { describePass } from '../../src/runtime/record/describe.js';
import type { PassRecord } from '../../src/runtime/record/types.js';
import { clipMiddle } from '../../src/util/text.js';
import type { Cause, Report, TreeNode } from './report.js';

const maxCauses = 4;
const maxSiblings = 12;
const maxPasses = 5;
// Control characters, and those that reorder or hide text.
const unsafe = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string): string =>
  character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');

/** Text from a cluster as one line that cannot drive a terminal. */
export function terminalSafe(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ').replace(unsafe, escaped);
}

/** JSON escapes only the first 32 characters by itself. */
export function asJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(unsafe, (each) =>
    each === '\n' ? each : escaped(each),
  );
}

export function asText(report: Report): string {
  const { ready, causes, resource, operator, events, passes, unread } = report;
  const age = (time: string): string => ageOf(Date.now() - Date.parse(time));
  const verdict = ready
    ? 'is ready'
    : resource.state === 'ready'
      ? 'says that it is ready, but'
      : 'is not ready';
  const about = ({ object: { kind, name }, message }: Cause): string =>
    (kind === resource.kind && name === resource.name ? '' : `${kind} ${name}: `) + clipMiddle(message, 1000);
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  const home = operator?.namespace ? ` in ${operator.namespace}` : '';
  const rows = rowsOf(resource, '', '');
  // The causes come from the tree, and a controller may have more to say.
  const stated = (resource.reason && resource.message) || '';
  const isSaid = causes.some(
    ({ message }) => stated === message || (stated.endsWith(message) && !stated.includes('. ')),
  );
  const width = Math.min(60, Math.max(...rows.map(([label]) => label.length)));

  return [
    `${resource.kind} ${keyOf(resource)} ${verdict}${ready && unread.length > 0 ? ', as far as can be read' : ''}`,
    ...causes
      .slice(0, maxCauses)
      .flatMap((cause, index) => [
        `${index === 0 ? 'Cause:' : 'Also: '} ${about(cause)}`,
        ...(cause.advice === causes[index - 1]?.advice ? [] : [`Do:    ${cause.advice}`]),
      ]),
    ...(causes.length > maxCauses ? [`Also:  ${causes.length - maxCauses} more, which -o json lists`] : []),
    '',
    ...rows.map(([label, text]) => `${label.padEnd(width)}  ${text}`.trimEnd()),
    ...section('Its status says:', !stated || isSaid ? [] : [clipMiddle(stated, 1000)]),
    ...(operator ? ['', `Operator ${operator.name}${home}: ${operator.state}, ${operator.message}`] : []),
    ...section(
      'Warning Events:',
      events.map(
        ({ object, reason, message, count, last }) =>
          `${age(last)}  ${object.kind} ${object.name}  ${reason}${count > 1 ? ` (${count} times)` : ''}: ${clipMiddle(message, 300)}`,
      ),
    ),
    ...section(
      'Last passes:',
      passes?.length === 0
        ? ['This replica remembers none']
        : (passes ?? [])
            .slice(-maxPasses)
            .map((pass) => `${age(pass.started)}  ${lineOf(pass, passes ?? [])}`),
    ),
    ...section('Not read:', unread),
  ]
    .map(terminalSafe)
    .join('\n');
}

/** Without the resource's name, or a message that only repeats its status. */
function lineOf(pass: PassRecord, all: readonly PassRecord[]): string {
  const who = all.some(({ controller }) => controller !== pass.controller) ? `${pass.controller}: ` : '';
  const result = pass.result.state === 'failed' ? pass.result : { ...pass.result, message: '' };
  return who + clipMiddle(describePass({ ...pass, result }).replace(/^.*?: /, ''), 400);
}

function rowsOf(node: TreeNode, lead: string, indent: string): [label: string, text: string][] {
  const { kind, name, state, reason, message, contested, children } = node;
  const details = [
    // A resource's own message is the cause above, or repeats a child's below.
    state === 'ready' ? undefined : lead ? [reason, message].filter(Boolean).join(': ') : (reason ?? message),
    contested && `contested${contested.length > 0 ? `: ${contested.join(', ')}` : ''}`,
  ];
  const text = `${state.padEnd(11)}  ${clipMiddle(details.filter(Boolean).join('; '), 160)}`;
  // Of many, those that are ready give way first.
  const isQuiet = (child: TreeNode): number => Number(child.state === 'ready' && !child.contested);
  const kept = new Set(children.toSorted((a, b) => isQuiet(a) - isQuiet(b)).slice(0, maxSiblings));
  const hidden = children.filter((child) => !kept.has(child));
  const rows = children
    .filter((child) => kept.has(child))
    .flatMap((child, index) => {
      const isLast = index === children.length - 1;
      return rowsOf(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '));
    });
  if (hidden.length > 0)
    rows.push([`${indent}└─ ${hidden.length} more`, `${hidden.filter(isQuiet).length} of them ready`]);
  return [[`${lead}${kind} ${name}`, text], ...rows];
}

function ageOf(ms: number): string {
  const seconds = Math.max(0, ms / 1000);
  const [size, unit] =
    seconds < 120 ? [1, 's'] : seconds < 7200 ? [60, 'm'] : seconds < 172_800 ? [3600, 'h'] : [86_400, 'd'];
  return `${Number.isNaN(ms) ? '?' : Math.floor(seconds / size)}${unit} ago`.padStart(8);
}
