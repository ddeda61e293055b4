import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { createAuthority, issueCertificate, type KeyPair } from '../util/certificate.js';
import { writeYaml } from '../util/yaml/write.js';
import type { Sandbox } from './sandbox.js';

export const lifetimeMs = 30 * 24 * 60 * 60_000;

export interface Credentials {
  readonly authority: KeyPair;
  readonly adminToken: string;
  readonly controllerToken: string;
  readonly caFile: string;
  /** The kube-apiserver flags that name these files. */
  readonly flags: readonly string[];
}

/** Makes one control plane's keys and tokens. None is ever used twice. */
export async function createCredentials(sandbox: Sandbox): Promise<Credentials> {
  const authority = await createAuthority({ commonName: 'opkit-control-plane', lifetimeMs });
  const server = await issueCertificate(authority, {
    commonName: 'kube-apiserver',
    hosts: ['127.0.0.1', 'localhost', 'kubernetes.default.svc'],
    lifetimeMs,
  });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = sandbox.write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const adminToken = randomBytes(24).toString('hex');
  const controllerToken = randomBytes(24).toString('hex');
  const tokens = [
    `${adminToken},admin,admin,system:masters`,
    `${controllerToken},system:kube-controller-manager,controllers,system:masters`,
  ];
  const caFile = sandbox.write('ca.crt', authority.cert);
  const flags = [
    `--client-ca-file=${caFile}`,
    `--tls-cert-file=${sandbox.write('server.crt', server.cert)}`,
    `--tls-private-key-file=${sandbox.write('server.key', server.key)}`,
    `--token-auth-file=${sandbox.write('tokens.csv', tokens.join('\n'))}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    '--service-account-issuer=https://kubernetes.default.svc',
  ];
  return { authority, adminToken, controllerToken, caFile, flags };
}

/** A kubeconfig with one context, which signs in with a token or a client certificate. */
export function renderKubeconfig(
  url: string,
  ca: string,
  login: string | KeyPair,
  namespace?: string,
): string {
  const base64 = (pem: string): string => Buffer.from(pem).toString('base64');
  const user =
    typeof login === 'string'
      ? { token: login }
      : { 'client-certificate-data': base64(login.cert), 'client-key-data': base64(login.key) };
  const name = 'opkit';
  return writeYaml({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: url, 'certificate-authority-data': base64(ca) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  });
}
