import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { TokenRequest } from 'kubernetes-types/authentication/v1.js';
import type { Client } from '../../src/client/client.js';
import { objectPath } from '../../src/client/paths.js';
import { Sandbox } from '../../src/control-plane/sandbox.js';
import type { ServiceAccountName } from '../../src/control-plane/types.js';
import { ServiceAccount } from '../../src/kube/built-in.js';

const lifetimeSeconds = 3600;
const renewMs = 5 * 60_000;

/** A kubeconfig for the operator's ServiceAccount. Its token is short-lived, and goes when this process does. */
export class AccountKubeconfig {
  private readonly folder = new Sandbox();
  private readonly tokenFile = join(this.folder.dir, 'token');
  private account?: ServiceAccountName;
  private renewedAt = 0;

  constructor(private readonly client: Client) {}

  /** Gives the path of the kubeconfig. */
  async as(account: ServiceAccountName): Promise<string> {
    await this.fetchToken((this.account = account));
    const name = this.client.context;
    return this.folder.write('kubeconfig', {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      clusters: [{ name, cluster: this.client.transport.config.cluster }],
      users: [{ name, user: { tokenFile: this.tokenFile } }],
      contexts: [{ name, context: { cluster: name, user: name, namespace: account.namespace } }],
    });
  }

  /** Call it often. Expiry is by the wall clock, which also runs while a laptop sleeps. */
  async renew(): Promise<void> {
    if (this.account && Date.now() - this.renewedAt > renewMs) await this.fetchToken(this.account);
  }

  close(): Promise<void> {
    return this.folder.close();
  }

  private async fetchToken({ namespace, name }: ServiceAccountName): Promise<void> {
    const { status } = await this.client.request<TokenRequest>({
      method: 'POST',
      path: `${objectPath(ServiceAccount, namespace, name)}/token`,
      body: { spec: { expirationSeconds: lifetimeSeconds } },
    });
    renameSync(this.folder.write('token.next', status?.token ?? ''), this.tokenFile);
    this.renewedAt = Date.now();
  }
}
