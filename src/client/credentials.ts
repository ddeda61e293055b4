import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { messageOf } from '../util/errors.js';
import { stringify } from '../util/exact-json.js';
import type { ClusterConfig } from './config.js';
import { ConfigError } from './errors.js';
import type { ExecEntry, UserEntry } from './kubeconfig.js';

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
const maxPluginOutput = 1 << 20;

/** Loads the credentials from the kubeconfig, its files or its exec plugin. */
export async function loadCredentials({ cluster, user, name, server }: ClusterConfig): Promise<Credentials> {
  function headersOf(values: Record<string, string | readonly string[] | undefined>): Credentials['headers'] {
    const headers: Record<string, string[]> = {};
    for (const [header, value = []] of Object.entries(values)) {
      for (const each of [value].flat()) {
        if (/(?![\t\x80-\x9f])\p{Cc}/u.test(each))
          throw new ConfigError(`Context "${name}": its ${header} header would hold a control character`);
        // The server reads UTF-8, and Node writes one byte for each character.
        (headers[header] ??= []).push(Buffer.from(each).toString('latin1'));
      }
    }
    return Object.fromEntries(
      Object.entries(headers).map(([key, all]) => [key, all.length > 1 ? all : all[0]!]),
    );
  }

  // As with kubectl, no secret travels in the clear, but impersonation does: `kubectl proxy` passes it on.
  if (server.protocol !== 'https:')
    return { headers: headersOf(impersonation(user)), tls: {}, staleAt: Infinity };

  async function text(file: string | undefined, base64?: string): Promise<string | undefined> {
    if (base64) return Buffer.from(base64, 'base64').toString();
    if (!file) return undefined;
    return readFile(file, 'utf8').catch((error: unknown) => {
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
  const certificate = await text(user['client-certificate'], user['client-certificate-data']);
  const hasOwn = user.token ?? user.tokenFile ?? user.username ?? certificate;
  const plugin = user.exec && hasOwn === undefined ? await runPlugin(user.exec, clusterInfo) : undefined;
  // As in kubectl, `tokenFile` comes first, and `token` is used while the file cannot be read.
  const fromFile = await text(user.tokenFile).catch((error: unknown) => {
    if (!user.token) throw error;
  });
  const token = fromFile?.trim() || (user.token ?? plugin?.token)?.trim();
  if (user.tokenFile && !token) throw new ConfigError(`Context "${name}": ${user.tokenFile} is empty`);
  const login =
    user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;

  return {
    headers: headersOf({ authorization: token ? `Bearer ${token}` : login, ...impersonation(user) }),
    tls: {
      ca,
      cert: certificate ?? plugin?.clientCertificateData,
      key: certificate ? await text(user['client-key'], user['client-key-data']) : plugin?.clientKeyData,
    },
    staleAt: plugin ? Date.parse(plugin.expirationTimestamp ?? '') || Infinity : Date.now() + rereadMs,
  };
}

function impersonation(user: UserEntry): Record<string, string | readonly string[] | undefined> {
  const escaped = (key: string): string =>
    key.replace(/[^-\w.]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'));
  const extra = Object.entries(user['as-user-extra'] ?? {});
  return {
    'impersonate-user': user.as,
    'impersonate-uid': user['as-uid'],
    'impersonate-group': user['as-groups'],
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${escaped(key)}`, values])),
  };
}

/** kubectl looks for a plugin on its own PATH, and Node on the one that the plugin is given. */
function programOf(command: string, { env }: ExecEntry): string {
  if (basename(command) !== command || !env?.some(({ name }) => name === 'PATH')) return command;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, command)).find((path) => existsSync(path)) ?? command;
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
  const child = spawn(programOf(exec.command, exec), exec.args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? ''])),
      KUBERNETES_EXEC_INFO: stringify(info),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const timer = setTimeout(() => child.kill(), pluginTimeoutMs).unref();
  const output: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void =>
      reject(new ConfigError(`Credential plugin "${exec.command}" ${cause}`));
    child.stdout.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) <= maxPluginOutput) return void output.push(chunk);
      fail('printed more than 1 MiB');
      child.stdout.destroy();
      child.kill();
    });
    child.on('error', (error) => fail(`did not start: ${error.message}. ${exec.installHint ?? ''}`.trim()));
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      if (code !== 0) return fail(`ended with ${code ?? signal}`);
      try {
        const { status } = JSON.parse(new TextDecoder().decode(Buffer.concat(output))) as {
          status: PluginStatus;
        };
        const { token, clientCertificateData: cert, clientKeyData: key } = status;
        const isText = [token, cert, key].every((each) => typeof (each ?? '') === 'string');
        if (isText && (token || key) && !cert === !key) return resolve(status);
      } catch {
        // The output may hold a secret, so neither it nor the parser's message is shown.
      }
      fail('did not print an ExecCredential with a token or a certificate');
    });
  });
}
