import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { ConfigError } from './errors.js';
import { readKubeconfig, type KubeContext, type UserEntry } from './kubeconfig.js';

export interface ConfigOptions {
  /** @default - `KUBECONFIG`, else `~/.kube/config`, else the Pod's ServiceAccount */
  readonly kubeconfig?: string;
  /** @default - the kubeconfig's current context */
  readonly context?: string;
}

export interface ClusterConfig extends KubeContext {
  readonly server: URL;
  readonly inCluster: boolean;
}

/**
 * Finds the cluster that kubectl would talk to, but never guesses an address. With `podFirst`, as for an
 * operator, a Pod's own cluster comes before `~/.kube/config`.
 */
export function loadConfig(
  options: ConfigOptions,
  env: NodeJS.ProcessEnv = process.env,
  { podFirst = false } = {},
): ClusterConfig {
  // An unset shell variable must not mean the current cluster.
  for (const flag of ['context', 'kubeconfig'] as const)
    if (options[flag] === '') throw new ConfigError(`--${flag} is empty`);
  const mayBePod =
    !options.kubeconfig && !options.context && !env.KUBECONFIG && !!env.KUBERNETES_SERVICE_HOST;
  const home = join(env.HOME || homedir(), '.kube', 'config');
  const files = mayBePod && (podFirst || !existsSync(home)) ? [] : kubeconfigFiles(options, env, home);
  const chosen = readKubeconfig(files, options.context);
  // `kubectl config set-context` in a Pod writes a context with a namespace and nothing else.
  if (mayBePod && !chosen?.cluster) return configOf(podContext(env, chosen?.namespace), true);
  const where = `kubeconfig ${files.join(', ')}`;
  if (!chosen)
    throw new ConfigError(`${where}: no context is current; choose one with "kubectl config use-context"`);
  const { cluster, namespace = 'default' } = chosen;
  if (!cluster) throw new ConfigError(`${where}: the context "${chosen.name}" names no cluster`);
  return configOf({ ...chosen, cluster, namespace }, false);
}

function configOf(context: KubeContext, inCluster: boolean): ClusterConfig {
  const { server: address = '', ...settings } = context.cluster;
  // kubectl takes a bare host:port for http://, and drops what only TLS can carry. Here that asks for TLS.
  const needsTls = Object.keys({ ...settings, ...context.user }).some((field) =>
    /^(certificate-authority|insecure|tls-|client-|token|username|exec)/.test(field),
  );
  const server = URL.parse(address.includes('://') ? address : `http${needsTls ? 's' : ''}://${address}`);
  if (!server || !['http:', 'https:'].includes(server.protocol)) {
    throw new ConfigError(
      `Context "${context.name}": its cluster's server is "${address}"; use https://host:port`,
    );
  }
  const problem = problemWithUser(context.user);
  if (problem) throw new ConfigError(`Context "${context.name}": ${problem}`);
  return { ...context, server, inCluster };
}

/** Among others, whatever leaves in doubt who the user is. kubectl refuses those too. */
function problemWithUser(user: UserEntry): string | undefined {
  const [hasCertificate, hasKey] = (['client-certificate', 'client-key'] as const).map(
    (field) => Number(field in user) + Number(`${field}-data` in user),
  );
  if (user['auth-provider']) return 'auth-provider is not supported; use an exec plugin';
  if ((user.token || user.tokenFile) && user.username)
    return 'it has both a token and a username; remove one';
  if (hasCertificate && !hasKey) return 'it has a client certificate but no client-key';
  if (hasCertificate && (hasCertificate > 1 || hasKey! > 1)) {
    return 'it has its client certificate or key both as a file and as data; remove one';
  }
  if (
    !user.as &&
    (user['as-uid'] || user['as-groups']?.length || Object.keys(user['as-user-extra'] ?? {}).length)
  ) {
    return 'as-uid, as-groups and as-user-extra need a user to impersonate; set as';
  }
  return undefined;
}

function kubeconfigFiles({ kubeconfig }: ConfigOptions, env: NodeJS.ProcessEnv, home: string): string[] {
  if (kubeconfig) return [kubeconfig];
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [home];
  const files = listed.filter((file) => existsSync(file));
  if (files.length > 0) return files;
  throw new ConfigError(
    `No cluster is configured: there is no ${listed.join(' or ')}. Set KUBECONFIG or pass --kubeconfig.`,
  );
}

function podContext(env: NodeJS.ProcessEnv, namespace?: string): KubeContext {
  const folder = env.OPKIT_SERVICE_ACCOUNT_DIR ?? '/var/run/secrets/kubernetes.io/serviceaccount';
  const tokenFile = join(folder, 'token');
  if (!existsSync(tokenFile)) {
    throw new ConfigError(
      `No cluster is configured: this is a Pod, but there is no ${tokenFile}. Set automountServiceAccountToken.`,
    );
  }
  const host = env.KUBERNETES_SERVICE_HOST ?? '';
  return {
    name: 'in-cluster',
    namespace: namespace ?? readFileSync(join(folder, 'namespace'), 'utf8').trim(),
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`,
      'certificate-authority': join(folder, 'ca.crt'),
    },
    user: { tokenFile },
  };
}
