import { expect, onTestFinished, test } from 'vitest';
import { operator } from '../../examples/replicator/operator.js';
import { installOperator, startOperator, type Account } from '../support/operator.js';
import { usePlane } from '../support/plane.js';

const plane = usePlane({ audit: true, controllerManager: false });
let account: Account;
plane.beforeAll(async () => (account = await installOperator(plane, operator)));

const to = 'replicator.example.com/to';
const accept = 'replicator.example.com/accept-from';
const encoded = (text: string) => Buffer.from(text).toString('base64');
const path = (namespace: string, name = 'login') => `/api/v1/namespaces/${namespace}/secrets/${name}`;
const create = (namespace: string, password: string, annotations = {}, name = 'login') =>
  plane.request('POST', path(namespace, ''), { metadata: { name, annotations }, stringData: { password } });
const get = (namespace: string, name?: string) =>
  plane.request<any>('GET', path(namespace, name)).catch((error) => {
    if (error.code !== 404) throw error;
  });
const passwordIn = async (namespace: string) => {
  const secret = await get(namespace);
  return secret && Buffer.from(secret.data.password, 'base64').toString();
};
const namespace = async (name: string, acceptsFrom?: string) => {
  await plane.request('POST', '/api/v1/namespaces', {
    metadata: { name, annotations: { [accept]: acceptsFrom } },
  });
  return name;
};
const requests = async () =>
  (await plane.auditLog()).filter(
    ({ user, resource, verb }) =>
      user === account.user && resource === 'secrets' && !['list', 'watch'].includes(verb),
  );
async function start() {
  const running = await startOperator(plane, operator, account);
  onTestFinished(async () => void (await running.stop()));
  await running.settled();
  return running;
}

test('one changed Secret reaches 40 namespaces in two requests each, and no other Secret is touched', async () => {
  const home = await namespace('many');
  const targets = await Promise.all(
    Array.from({ length: 40 }, (_, index) => namespace(`many-${index}`, home)),
  );
  await create(home, 'not for the operator', {}, 'other');
  const running = await start();
  const reaches = async (password?: string) => {
    await expect.poll(() => passwordIn(targets.at(-1)!)).toBe(password);
    await running.settled();
    expect(new Set(await Promise.all(targets.map(passwordIn)))).toEqual(new Set([password]));
  };
  await create(home, 'first-password', { [to]: targets.join(', ') });
  await reaches('first-password');

  const before = (await requests()).length;
  await plane.request('PATCH', path(home), { stringData: { password: 'second-password' } });
  await reaches('second-password');
  const sent = (await requests()).slice(before);
  expect(sent.filter(({ verb }) => verb === 'patch')).toHaveLength(40);
  expect(sent).toHaveLength(2 * 40 + 1);

  await plane.request('DELETE', path(home));
  await reaches(undefined);
  await expect.poll(() => get(home)).toBeUndefined();
  expect((await requests()).filter(({ name }) => name && name !== 'login')).toEqual([]);
  expect((await get(home, 'other')).metadata.finalizers).toBeUndefined();
  for (const password of ['first-password', 'second-password'])
    expect(JSON.stringify(running.logs)).not.toMatch(new RegExp(`${password}|${encoded(password)}`));
});

test('a Secret goes only where it is accepted, and never over one that is not its copy', async () => {
  const home = await namespace('certs');
  const [open, closed, taken] = await Promise.all([
    namespace('open', `elsewhere,${home}`),
    namespace('closed', 'elsewhere'),
    namespace('taken', home),
  ]);
  await create(taken, 'theirs');
  const running = await start();
  await create(home, 'ours', { [to]: [open, closed, taken, home, 'nowhere'].join() });
  const events = async () => (await plane.request<any>('GET', `/api/v1/namespaces/${home}/events`)).items;
  await expect
    .poll(events)
    .toMatchObject([{ reason: 'NotCopied', message: expect.stringContaining('taken/login') }]);
  const passwords = () => Promise.all([home, open, closed, taken].map(passwordIn));
  expect(await passwords()).toEqual(['ours', 'ours', undefined, 'theirs']);

  await plane.request('PATCH', path(open), { stringData: { password: 'by hand' } });
  await expect.poll(() => passwordIn(open)).toBe('ours');
  const accepts = (name: string, from: string | null) =>
    plane.request('PATCH', `/api/v1/namespaces/${name}`, { metadata: { annotations: { [accept]: from } } });
  await Promise.all([accepts(open, null), accepts(closed, home)]);
  await expect.poll(passwords).toEqual(['ours', undefined, 'ours', 'theirs']);

  await running.stop();
  await plane.request('PATCH', path(home), { metadata: { annotations: { [to]: null } } });
  await start();
  expect(await passwords()).toEqual(['ours', undefined, undefined, 'theirs']);
  expect((await get(home)).metadata.finalizers).toBeUndefined();
});
