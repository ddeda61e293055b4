import { afterEach, expect, test, vi } from 'vitest';
import { injection } from '../../../src/runtime/webhooks/inject.js';
import {
  advance,
  bundleOf,
  decodeKeys,
  encodeKeys,
  expiryOf,
  freshKeys,
} from '../../../src/runtime/webhooks/rotation.js';

const day = 24 * 3_600_000;
const props = { host: 'a-webhook.a-system.svc', lifetimeMs: 365 * day };
afterEach(() => void vi.useRealTimers());

test('over three years, a replica or an API server that is one step behind still agrees with the other', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  let keys = await freshKeys(undefined, props);
  const served = new Set<string>();
  for (let days = 0; days < 3 * 365; days += 15) {
    vi.setSystemTime(Date.now() + 15 * day);
    // Until the last step has settled, nothing new is served and nothing is dropped.
    const hasty = (await advance(keys, false, props)) ?? keys;
    expect(hasty.current).toEqual(keys.current);
    expect(bundleOf(hasty)).toContain(bundleOf(keys));

    const next = decodeKeys(encodeKeys((await advance(keys, true, props)) ?? keys), props.host)!;
    expect(bundleOf(keys)).toContain(next.current.ca);
    expect(bundleOf(next)).toContain(keys.current.ca);
    expect(expiryOf(next.current) - Date.now()).toBeGreaterThan(90 * day);
    served.add((keys = next).current.cert);
  }
  expect(served.size).toBe(5);
});

test('what is damaged, expired or for another host is not used', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const [keys, other] = await Promise.all([freshKeys(undefined, props), freshKeys(undefined, props)]);
  const data = encodeKeys(keys);
  expect(decodeKeys(data, props.host)).toEqual(keys);
  expect(decodeKeys(data, 'b-webhook.a-system.svc')).toBeUndefined();
  for (const file of Object.keys(data)) {
    for (const content of ['', btoa('text'), encodeKeys(other)[file]])
      expect(decodeKeys({ ...data, [file]: content }, props.host)).toBeUndefined();
  }
  const successor = { ...encodeKeys({ ...keys, next: other.current }), 'tls.key': '' };
  expect(decodeKeys(successor, props.host)).toEqual(other);
  vi.setSystemTime(Date.now() + 366 * day);
  expect(decodeKeys(data, props.host)).toBeUndefined();
});

test("only calls to our own Service get the bundle, and none in cert-manager's care", () => {
  const service = { name: 'a-webhook', namespace: 'a-system' };
  const webhooks = [{ ...service, namespace: 'b' }, service].map((service) => ({
    clientConfig: { service },
  }));
  const caller: any = { metadata: { resourceVersion: '7' }, webhooks };
  expect(injection(caller, service, 'pem')).toEqual([
    { op: 'replace', path: '/metadata/resourceVersion', value: '7' },
    { op: 'add', path: '/webhooks/1/clientConfig/caBundle', value: btoa('pem') },
  ]);
  caller.metadata.annotations = { 'cert-manager.io/inject-ca-from': 'a-system/a-webhook' };
  expect(injection(caller, service, 'pem')).toEqual([]);
});
