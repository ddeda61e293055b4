import { checksumAnnotation, rollAnnotation } from '../../controller/ownership.js';
import { describeObject, type Live } from '../../kube/kind.js';
import { digest } from '../../util/digest.js';
import { isReferredTo, referencesOf, rollingTemplate, type Reference } from './references.js';
import { invalidChild, type Child } from './render.js';
import { Halt } from './result.js';

type Data = Readonly<Record<string, string>>;
type Config = Live & { readonly data?: Data; readonly binaryData?: Data };

/** Where the configuration that is no child comes from. */
export interface ConfigSource {
  /** With no cluster, what is missing is only not in the input. */
  readonly lenient: boolean;
  read(reference: Reference, namespace: string | undefined): Promise<Config | 'unwatched' | undefined>;
}

/**
 * Marks a workload's Pod template with a digest of the configuration that it uses, so that it rolls when that
 * changes. `applied` holds the children that are in place so far.
 */
export async function stampChecksum(
  child: Child,
  applied: ReadonlyMap<Child, Live>,
  source: ConfigSource,
): Promise<void> {
  const template = rollingTemplate(child);
  if (!template || child.object.metadata.annotations?.[rollAnnotation] === 'false') return;
  const read = new Map<string, Config | 'unwatched' | undefined>();
  const parts: unknown[] = [];
  for (const reference of referencesOf(template)) {
    const { kind, name, optional } = reference;
    const id = `${kind} ${child.object.metadata.namespace}/${name}`;
    if (!read.has(id)) read.set(id, await lookUp(child, reference, applied, source));
    const config = read.get(id);
    if (config === 'unwatched' || config?.metadata.annotations?.[rollAnnotation] === 'false') continue;

    const data = { ...config?.data, ...config?.binaryData };
    const keys = reference.keys ?? Object.keys(data).sort();
    const absent = keys.find((key) => !Object.hasOwn(data, key));
    // Rolling now would replace Pods that work with Pods that cannot start.
    if (!optional && !source.lenient && (!config || absent)) {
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
  { object: workload }: Child,
  reference: Reference,
  applied: ReadonlyMap<Child, Config>,
  source: ConfigSource,
): ReturnType<ConfigSource['read']> {
  const { namespace } = workload.metadata;
  for (const [{ object }, live] of applied)
    if (isReferredTo(object, reference, namespace))
      return { ...live, data: { ...live.data, ...(object.data as Data) } };
  const config = await source.read(reference, namespace);
  if (config !== 'unwatched' || reference.kind === 'ConfigMap' || source.lenient) return config;
  throw invalidChild(
    workload,
    `uses Secret ${reference.name}, which the controller cannot watch; add access(Secret, 'read') to "uses", or annotate the workload ${rollAnnotation}: "false"`,
  );
}
