import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { createAuthority, issueCertificate } from '../../src/util/certificate.js';
import type { TestPlane } from '../support/plane.js';
import { operatorUser } from './site.js';

/**
 * Makes a race certain. An admission webhook holds the operator's next write to this Elasticsearch while `rival`
 * runs, which is after the operator has read the object and before its write is stored.
 */
export async function beforeNextWrite(
  plane: TestPlane,
  namespace: string,
  name: string,
  rival: () => unknown,
) {
  const authority = await createAuthority({ commonName: 'race', lifetimeMs: 3_600_000 });
  const keys = await issueCertificate(authority, {
    commonName: 'race',
    hosts: ['127.0.0.1'],
    lifetimeMs: 3_600_000,
  });
  let active = false;
  let pending = true;
  const server = createServer(keys, async (incoming, response) => {
    const { request, ...review } = (await json(incoming)) as any;
    active = true;
    if (pending && request.userInfo.username === operatorUser) {
      pending = false;
      await rival();
    }
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, response: { uid: request.uid, allowed: true } }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());

  const group = 'elasticsearch.k8s.elastic.co';
  await plane.request('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: namespace },
    webhooks: [
      {
        name: 'race.test.opkit.dev',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Ignore',
        timeoutSeconds: 30,
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        rules: [
          { apiGroups: [group], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['elasticsearches'] },
        ],
        clientConfig: {
          url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
          caBundle: Buffer.from(authority.cert).toString('base64'),
        },
      },
    ],
  });
  const probe = `/apis/${group}/v1/namespaces/${namespace}/elasticsearches/${name}?dryRun=All`;
  await expect.poll(() => plane.request('PATCH', probe, {}).then(() => active)).toBe(true);
}
