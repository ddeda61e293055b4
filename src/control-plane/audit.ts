import { readFile } from 'node:fs/promises';

/** One request to the API server. */
export interface AuditEntry {
  /** `system:serviceaccount:NAMESPACE:NAME` for a ServiceAccount. */
  readonly user: string;
  readonly verb: string;
  readonly uri: string;
  readonly group?: string;
  /** The plural. Absent for discovery and the like. */
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly code: number;
  readonly userAgent: string;
  /** In milliseconds since 1970. */
  readonly receivedAt: number;
  /** In milliseconds since 1970. For a watch, when its answer began. */
  readonly answeredAt: number;
}

interface AuditEvent {
  auditID: string;
  verb: string;
  requestURI: string;
  user: { username?: string };
  userAgent?: string;
  objectRef?: Partial<Record<'apiGroup' | 'resource' | 'subresource' | 'namespace' | 'name', string>>;
  responseStatus?: { code?: number };
  requestReceivedTimestamp: string;
  stageTimestamp: string;
}

export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver', 'system:kube-controller-manager'] },
    { level: 'Metadata' },
  ],
};

export async function readAuditLog(path: string): Promise<AuditEntry[]> {
  // What follows the last newline is empty, or still being written.
  const lines = (await readFile(path, 'utf8')).split('\n').slice(0, -1);
  const entries = new Map<string, AuditEntry>();
  for (const line of lines) {
    const event = JSON.parse(line) as AuditEvent;
    // A watch is logged when it starts and again when it ends.
    if (entries.has(event.auditID)) continue;
    const { apiGroup, resource, subresource, namespace, name } = event.objectRef ?? {};
    entries.set(event.auditID, {
      user: event.user.username ?? '',
      verb: event.verb,
      uri: event.requestURI,
      group: apiGroup,
      resource,
      subresource,
      namespace,
      name,
      code: event.responseStatus?.code ?? 0,
      userAgent: event.userAgent ?? '',
      receivedAt: Date.parse(event.requestReceivedTimestamp),
      answeredAt: Date.parse(event.stageTimestamp),
    });
  }
  return [...entries.values()];
}
