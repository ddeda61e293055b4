import { Agent, ProxyAgent, type Dispatcher } from 'undici';
import { proxyFor } from './proxy.js';

/** Connections to a server other than the cluster, through the environment's proxy. Destroy it after use. */
export function agentFor(url: URL): Dispatcher {
  const proxy = proxyFor(url, undefined, process.env);
  return proxy ? new ProxyAgent(proxy) : new Agent();
}
