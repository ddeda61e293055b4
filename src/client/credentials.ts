import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { messageOf } from '../util/errors.js';
import { decodeText } from '../util/text.js';
import type { ClusterConfig } from './config.js';
import { ConfigError } from './errors.js';
import type { ExecEntry } from './kubeconfig.js';

export interface Credentials {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly tls: { readonly ca?: string; readonly cert?: string; readonly key?: string };
  /** When to load them again, in epoch milliseconds. */
  readonly staleAt: number;
}

interface PluginStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

// The kubelet replaces a token with at least two minutes of its life left.
const rereadMs = 60_000;
// Long enough for a sign-in in the browser.
const pluginTimeoutMs = 5 * 60_000;

/** Reads whatever proves who we are, from the kubeconfig, its files or its exec plugin. */
export async function loadCredentials({ cluster, user, name }: ClusterConfig): Promise<Credentials> {
  async function text(file: string | undefined, base64?: string): Promise<string | undefined> {
    if (base64) return decodeText(Buffer.from(base64, 'base64'));
    if (!file) return undefined;
    return readFile(file).then(decodeText, (error: unknown) => {
      throw new ConfigError(`Context "${name}": ${messageOf(error)}`);
    });
  }

  const ca = await text(cluster['certificate-authority'], cluster['certificate-authority-data']);
  // Node would trust nothing, and blame the server's certificate.
  if (ca !== undefined && !ca.includes('-----BEGIN CERTIFICATE-----')) {
    throw new ConfigError(`Context "${name}": its certificate authority holds no PEM certificate`);
  }
  const clusterInfo = {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find((item) => item.name === 'client.authentication.k8s.io/exec')?.extension,
  };
  const plugin = user.exec && (await runPlugin(user.exec, clusterInfo));
  const token = (plugin?.token ?? (await text(user.tokenFile)) ?? user.token)?.trim();

  const headers: Record<string, string | string[]> = {};
  if (token) headers.authorization = `Bearer ${token}`;
  else if (user.username) {
    headers.authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  }
  // Ignoring these would act with more rights than the user chose.
  if (user.as) headers['impersonate-user'] = user.as;
  if (user['as-uid']) headers['impersonate-uid'] = user['as-uid'];
  if (user['as-groups']) headers['impersonate-group'] = [...user['as-groups']];
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = [...values];
  }

  return {
    headers,
    tls: {
      ca,
      cert:
        plugin?.clientCertificateData ??
        (await text(user['client-certificate'], user['client-certificate-data'])),
      key: plugin?.clientKeyData ?? (await text(user['client-key'], user['client-key-data'])),
    },
    staleAt: plugin ? Date.parse(plugin.expirationTimestamp ?? '') || Infinity : Date.now() + rereadMs,
  };
}

function runPlugin(exec: ExecEntry, cluster: object): Promise<PluginStatus> {
  if (!exec.command)
    throw new ConfigError('The credential plugin has no command; set exec.command in the kubeconfig');
  const interactive = exec.interactiveMode !== 'Never' && process.stdin.isTTY === true;
  const info = {
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, ...(exec.provideClusterInfo && { cluster }) },
  };
  const child = spawn(exec.command, exec.args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify(info),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const timer = setTimeout(() => child.kill(), pluginTimeoutMs).unref();
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => (output += chunk));
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void =>
      reject(new ConfigError(`Credential plugin "${exec.command}" ${cause}`));
    child.on('error', (error) => fail(`did not start: ${error.message}. ${exec.installHint ?? ''}`.trim()));
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      if (code !== 0) return fail(`ended with ${code ?? signal}`);
      try {
        const { status } = JSON.parse(output) as { status: PluginStatus };
        if (status.token || status.clientKeyData) return resolve(status);
      } catch {
        // The output may hold a secret, so neither it nor the parser's message is shown.
      }
      fail('did not print an ExecCredential with a token or a certificate');
    });
  });
}
