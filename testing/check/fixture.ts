// From what the user gives to what the trials need.
import type { Logger } from 'pino';
import { objectPath } from '../../src/client/paths.js';
import { resyncGarbageCollector } from '../../src/control-plane/garbage-collector.js';
import { ensureNamespace } from '../../src/control-plane/fixtures.js';
import type { ControlPlane } from '../../src/control-plane/types.js';
import type { Access } from '../../src/controller/access.js';
import type { Operator } from '../../src/controller/operator.js';
import { Namespace } from '../../src/kube/built-in.js';
import { describeObject, resourceName, type Kind, type KubeObject } from '../../src/kube/kind.js';
import { readManifests } from '../../src/manifests/read.js';
import { createLog } from '../../src/runtime/manager/log.js';
import { install } from '../install.js';
import { argsFor } from '../launch.js';
import { collectLog, type LogLine } from '../log.js';
import type { CheckOptions } from './options.js';

/** An object that the check creates. */
export interface TestObject {
  readonly kind: Kind;
  readonly path: string;
  readonly object: KubeObject;
}

/** What all the trials of one check share. */
export interface Fixture {
  readonly plane: ControlPlane;
  readonly operator: Operator;
  /** Of all its controllers. */
  readonly uses: readonly Access[];
  /** The manager's flags. */
  readonly args: readonly string[];
  readonly connections?: Readonly<Record<string, unknown>>;
  readonly settings?: object;
  readonly log: Logger;
  readonly logs: readonly LogLine[];
  readonly resource: TestObject;
  /** A controller writes the resource's status, so its `Ready` condition is theirs. */
  readonly writesStatus: boolean;
  readonly given: readonly TestObject[];
  /** That of the resource, and of the given objects that name none. */
  readonly namespace: string;
  /** The resource names no namespace, so any will do. */
  readonly mayMove: boolean;
  /** All in which there are objects of the check. */
  readonly namespaces: readonly string[];
  /** Those as they were before the first trial, if the operator may edit them. */
  readonly editableNamespaces: readonly TestObject[];
  readonly ignore: readonly string[];
  readonly patienceMs: number;
  readonly simulate?: (namespace: string) => unknown;
}

/** `object` in its own namespace, or else in `namespace`. */
export function place(object: KubeObject, kind: Kind, namespace: string): TestObject {
  const where = kind.namespaced ? (object.metadata.namespace ?? namespace) : undefined;
  const metadata = { ...object.metadata, namespace: where };
  return { kind, object: { ...object, metadata }, path: objectPath(kind, where, metadata.name) };
}

export async function withFixture<T>(
  plane: ControlPlane,
  options: CheckOptions,
  work: (fixture: Fixture) => Promise<T>,
): Promise<T> {
  const { operator, connections, settings, simulate, ignore = [], patienceMs = 5000 } = options;
  if (!(patienceMs > 0)) throw new Error(`checkController: patienceMs is ${patienceMs}; use 1 or more`);
  const [resource, kind] = await resourceUnderTest(options);
  const given = (await readManifests(options.given ?? [])).map(({ object }) => object);
  const { logs, write } = collectLog();
  const log = await createLog('info', { write });
  const installation = await install(plane, operator, log, settings);
  try {
    const { client, kubeconfig } = installation;
    await plane.installCrds(...given.filter((object) => object.kind === 'CustomResourceDefinition'));
    await resyncGarbageCollector(plane);

    const namespace = resource.metadata.namespace ?? (await plane.namespace('check'));
    const named = given.map(({ kind, metadata }) =>
      kind === 'Namespace' ? metadata.name : metadata.namespace,
    );
    const namespaces = [...new Set([namespace, ...named.filter((name) => name !== undefined)])];
    for (const name of namespaces) await ensureNamespace(plane, name);
    // Namespaces take seconds to go, so they stay from one trial to the next.
    const input = given.filter((object) => object.kind === 'Namespace');
    if (input.length > 0) await plane.kubectl(['apply', '--server-side', '-f', '-'], { input });

    const uses = operator.controllers.flatMap(({ definition }) => Object.values(definition.uses));
    const mayEdit = uses.some(
      ({ kind, verbs }) => resourceName(kind) === 'namespaces' && verbs.includes('patch'),
    );
    const stored = (mayEdit ? namespaces : []).map((name) => client.resource(Namespace).get(name));

    const fresh = given.filter((object) => !['CustomResourceDefinition', 'Namespace'].includes(object.kind));
    return await work({
      plane,
      operator,
      uses,
      args: [`--kubeconfig=${kubeconfig}`, ...argsFor(operator, settings)],
      connections,
      settings,
      log,
      logs,
      resource: place(resource, kind, namespace),
      writesStatus: operator.controllers.some((each) => each.kind === kind && each.definition.writesStatus),
      given: await Promise.all(
        fresh.map(async (object) =>
          place(object, await client.discover(object.apiVersion, object.kind), namespace),
        ),
      ),
      namespace,
      mayMove: kind.namespaced && !resource.metadata.namespace,
      namespaces,
      editableNamespaces: (await Promise.all(stored)).map((object) => place(object, Namespace, namespace)),
      ignore,
      patienceMs,
      simulate: simulate && ((where) => simulate(client, where)),
    });
  } finally {
    await installation.close();
  }
}

async function resourceUnderTest({ operator, resource }: CheckOptions): Promise<[KubeObject, Kind]> {
  const objects = (await readManifests(resource)).map(({ object }) => object);
  const [object] = objects;
  if (!object || objects.length > 1) {
    throw new Error(
      `checkController: "resource" holds ${objects.length} objects; give it one, and put any others in "given"`,
    );
  }
  const kinds = operator.controllers.map(({ kind }) => kind);
  const kind = kinds.find((each) => each.kind === object.kind && each.apiVersion === object.apiVersion);
  if (kind) return [object, kind];
  const known = kinds.map((each) => `${each.apiVersion} ${each.kind}`).join(', ') || 'none';
  throw new Error(
    `checkController: operator ${operator.name} has no controller for ${object.apiVersion} ${describeObject(object)}; it has ${known}`,
  );
}
