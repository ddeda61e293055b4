import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { decodeText } from '../util/text.js';
import { ConfigError } from './errors.js';
import { readKubeconfig, type KubeContext } from './kubeconfig.js';

export interface ConfigOptions {
  /** @default - `KUBECONFIG`, else the Pod's ServiceAccount, else `~/.kube/config` */
  readonly kubeconfig?: string;
  /** @default - the kubeconfig's current context */
  readonly context?: string;
}

export interface ClusterConfig extends KubeContext {
  readonly server: URL;
  readonly inCluster: boolean;
}

/** Finds the cluster to talk to. It never guesses an address. */
export function loadConfig(options: ConfigOptions, env: NodeJS.ProcessEnv = process.env): ClusterConfig {
  const inCluster =
    !options.kubeconfig && !options.context && !env.KUBECONFIG && !!env.KUBERNETES_SERVICE_HOST;
  const context = inCluster
    ? podContext(env)
    : readKubeconfig(kubeconfigFiles(options, env), options.context);
  const address = context.cluster.server ?? '';
  const server = URL.parse(address.includes('://') ? address : `https://${address}`);
  if (!server || !['http:', 'https:'].includes(server.protocol)) {
    throw new ConfigError(
      `Context "${context.name}": its cluster's server is "${address}"; use https://host:port`,
    );
  }
  if (context.user['auth-provider']) {
    throw new ConfigError(`Context "${context.name}": auth-provider is not supported; use an exec plugin`);
  }
  return { ...context, server, inCluster };
}

function kubeconfigFiles({ kubeconfig }: ConfigOptions, env: NodeJS.ProcessEnv): string[] {
  if (kubeconfig) return [kubeconfig];
  const listed = env.KUBECONFIG
    ? env.KUBECONFIG.split(delimiter)
    : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const files = listed.filter((file) => existsSync(file));
  if (files.length > 0) return files;
  throw new ConfigError(
    `No cluster is configured: there is no ${listed.join(' or ')}. Set KUBECONFIG or pass --kubeconfig.`,
  );
}

function podContext(env: NodeJS.ProcessEnv): KubeContext {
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
    namespace: decodeText(readFileSync(join(folder, 'namespace'))).trim(),
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`,
      'certificate-authority': join(folder, 'ca.crt'),
    },
    user: { tokenFile },
  };
}
