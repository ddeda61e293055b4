import { Testing } from 'cdk8s';
import * as kit from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { literalsOf, managerIn } from '../../cli/packaging/operator-parts.js';
import { renderChildren } from '../../cli/preview/render.js';
import { builtInFlags } from '../../src/controller/flags.js';
import { isShardable } from '../../src/controller/ring.js';
import { configured } from '../../src/controller/settings.js';
import { readManifests } from '../../src/manifests/read.js';
import { parseFlags, parseOwnFlags } from '../../src/runtime/manager/flags.js';
import { gadget } from '../testing/gadget.js';
import { controller, operator } from './tuned.js';

const defaults = { image: 'redis:8', copies: 1, verbose: false, zones: [], tier: 'small' };
function valuesFrom(args: string[], env = {}) {
  const { definition } = configured(controller, { given: parseFlags(operator, args).settings, env });
  return Object.assign({}, ...Object.values(definition.settings).map(({ read }) => read!.values));
}
function helpOf(of: kit.Operator) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  expect(() => parseFlags(of, ['--help'])).toThrow();
  return write.mock.calls.join('');
}

test.each([
  [[], {}, {}],
  [['--image=a', '--copies', '3', '--verbose'], { IMAGE: 'b' }, { image: 'a', copies: 3, verbose: true }],
  [['--verbose=false', '--zones=1, b'], { IMAGE: '7\n', COPIES: '' }, { image: '7', zones: ['1', 'b'] }],
  [['--image=', '--zones=["a,b"]'], { VERBOSE: 'True' }, { image: '', zones: ['a,b'], verbose: true }],
])('%j and %j are read as the types of their schemas', (args, env, values) =>
  expect(valuesFrom(args, env)).toEqual({ ...defaults, ...values }),
);

test.each([
  ['--copies=many', /^--copies or COPIES: .*expected number/],
  ['--copies=', /^--copies or COPIES: .*expected number/],
  ['--verbose=maybe', /^--verbose or VERBOSE: .*expected boolean/],
  ['--tier=huge', /^--tier or TIER: .*"small"\|"large"/],
])('%s is refused', (arg, message) => expect(() => valuesFrom([arg])).toThrow(message));

test('--help shows them', () => {
  const help = helpOf(operator).replace(/\s+/g, ' ');
  expect(help).toContain('--image <value> for the servers (or IMAGE; default: redis:8)');
  expect(help).toContain('--tier <value> (or TIER; one of small, large; default: small)');
});

test('a name that is taken is refused', () => {
  const help = helpOf(kit.defineOperator({ name: 'bare', controllers: [] }));
  const listed = [...help.matchAll(/^ {2}(?:-h, )?--([-a-z]+) (?!team-a)/gm)].map(([, name]) => name);
  expect(listed.sort()).toEqual(builtInFlags);
  expect(() => kit.defineSettings({ namespace: kit.z.string() })).toThrow('every operator has one');
  expect(() => kit.defineSettings({ path: kit.z.string() })).toThrow('the system sets the variable');
  expect(() => kit.defineSettings({ defaultImage: kit.z.string() })).toThrow('use lower-case words');
});

test('unlike a connection, they leave a controller shardable', () =>
  expect(isShardable(controller)).toBe(true));

test('runPass takes them, and blanks a token', async () => {
  const settings = { image: 'a', copies: 2, 'api-token': 'hunter2' };
  const { children, events } = await runPass(controller, { resource: gadget, settings });
  expect(children[0]!.data).toEqual({ image: 'a', copies: '2', text: 'hello' });
  expect(events).toContain('Normal Called: with [redacted]');
  await expect(runPass(controller, { resource: gadget, settings: { imago: 'a' } as any })).rejects.toThrow(
    'There is no setting "imago"; there are image, copies',
  );
});

test('a preview gives them to render and to webhooks', async () => {
  const flags = { given: parseOwnFlags(operator, ['--image=a', '--tier=large']) };
  const options = { namespace: 'a', showSecrets: false, flags, warn() {} };
  const [child] = await renderChildren(operator, await readManifests(gadget), options);
  expect(child!.data).toEqual({ image: 'a', copies: '1', text: 'large' });
  expect(() => parseOwnFlags(operator, ['--api-tokn=hunter2'])).toThrow(/^unknown option '--api-tokn'/);
});

test('the chart passes them whole, and refuses a bad one', () => {
  const chart = (settings: any) => new OperatorChart(Testing.app(), 'c', { operator, image: 'i', settings });
  for (const image of ['', '$(HOME)$$']) {
    const settings = { image, copies: 0, verbose: true, zones: ['a,b', 'c'] };
    const { args, env } = literalsOf(managerIn(chart(settings).toJson(), 'A test').container);
    expect(valuesFrom(args, env)).toEqual({ ...defaults, ...settings });
  }
  expect(() => chart({ copies: 1.5 })).toThrow('settings["copies"] is refused');
  expect(() => chart({ 'api-token': 'hunter2' })).toThrow('would be written to dist/; use { secret, key }');
});

test("no Service in the operator's namespace can set one", () => {
  const objects = new OperatorChart(Testing.app(), 'c', { operator, image: 'i' }).toJson();
  expect(objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.enableServiceLinks).toBe(false);
});
