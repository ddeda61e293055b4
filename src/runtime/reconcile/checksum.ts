import { TerminalError } from '../../controller/outcome.js';
import { checksumAnnotation, rollAnnotation, type Live } from '../../controller/ownership.js';
import { referencesOf, rollingTemplate, type Reference } from '../../controller/references.js';
import type { Child } from '../../controller/render.js';
import { describeObject } from '../../kube/kind.js';
import { digest } from '../../util/digest.js';
import { readOne } from './handles.js';
import { Halt, type RunningPass } from './pass.js';

type Data = Readonly<Record<string, string>>;
type Config = Live & { readonly data?: Data; readonly binaryData?: Data };

/**
 * Marks a workload's Pod template with a digest of the configuration that it uses, so that it rolls when that
 * changes. `applied` holds the children that are in place so far.
 */
export async function stampChecksum(
  pass: RunningPass,
  child: Child,
  applied: ReadonlyMap<Child, Live>,
): Promise<void> {
  const template = rollingTemplate(child);
  if (!template || child.object.metadata.annotations?.[rollAnnotation] === 'false') return;
  const read = new Map<string, Config | 'unwatched' | undefined>();
  const parts: unknown[] = [];
  for (const reference of referencesOf(template)) {
    const { kind, name, optional } = reference;
    const id = `${kind} ${child.object.metadata.namespace}/${name}`;
    if (!read.has(id)) read.set(id, await lookUp(pass, child, reference, applied));
    const config = read.get(id);
    if (config === 'unwatched' || config?.metadata.annotations?.[rollAnnotation] === 'false') continue;

    const data = { ...config?.data, ...config?.binaryData };
    const keys = reference.keys ?? Object.keys(data).sort();
    const absent = keys.find((key) => !Object.hasOwn(data, key));
    // Rolling now would replace Pods that work with Pods that cannot start.
    if (!optional && (!config || absent)) {
      const message = `${describeObject(child.object)} needs ${config ? `the key ${absent} in ` : ''}${id}, which does not exist`;
      throw new Halt({ state: 'waiting', reason: `${kind}Missing`, message });
    }
    // The UID salts the digest, which is shown to many who may not read the Secret.
    parts.push(
      id,
      kind === 'Secret' && config?.metadata.uid,
      keys.map((key) => [key, data[key]]),
    );
  }
  if (parts.length === 0) return;
  const annotations = {
    ...template.metadata?.annotations,
    [checksumAnnotation]: digest(JSON.stringify(parts)),
  };
  template.metadata = { ...template.metadata, annotations };
}

async function lookUp(
  pass: RunningPass,
  { object: workload }: Child,
  { kind, name }: Reference,
  applied: ReadonlyMap<Child, Live>,
): Promise<Config | 'unwatched' | undefined> {
  const { namespace } = workload.metadata;
  for (const [{ object }, live] of applied as ReadonlyMap<Child, Config>) {
    const { metadata } = object;
    if (
      object.apiVersion === 'v1' &&
      object.kind === kind &&
      metadata.name === name &&
      metadata.namespace === namespace
    ) {
      return { ...live, data: { ...live.data, ...(object.data as Data) } };
    }
  }
  const access = Object.values(pass.services.controller.definition.uses).find(
    (each) =>
      each.kind.apiVersion === 'v1' &&
      each.kind.kind === kind &&
      each.verbs.includes('read') &&
      !each.selector,
  );
  if (access) return readOne(pass, access, name, namespace);
  if (kind === 'ConfigMap') return 'unwatched';
  throw new TerminalError(
    'InvalidChild',
    `${describeObject(workload)} uses Secret ${name}, which the controller cannot watch; add access(Secret, 'read') to "uses", or annotate the workload ${rollAnnotation}: "false"`,
  );
}
