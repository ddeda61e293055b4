// Looks for the values of a resource's sensitive fields in all that the operator writes, other than Secrets.
import { collectionPath } from '../../src/client/paths.js';
import type { Write } from '../../src/converge/writer.js';
import { internalsOf, isCustomKind } from '../../src/kind/define.js';
import { NOTES, propertyOf, type Schema } from '../../src/kind/openapi.js';
import { Event } from '../../src/kube/built-in.js';
import { isSecret } from '../../src/kube/groups.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { lastAppliedAnnotation } from '../../src/kube/marks.js';
import { Redactor } from '../../src/runtime/redactor.js';
import { dig } from '../../src/util/json.js';
import type { Fixture } from './fixture.js';
import type { WriteRecorder } from './recorder.js';
import { isIgnored, type Objects } from './state.js';
import { ControllerFault } from './trial.js';

// A shorter text turns up by chance.
const minLength = 6;

interface Text {
  readonly path: readonly string[];
  readonly text: string;
  readonly sensitive: boolean;
}

/** Each string in `value`. */
function* textsIn(
  value: unknown,
  schema?: Schema,
  path: readonly string[] = [],
  within = false,
): Generator<Text> {
  const sensitive = within || !!schema?.[NOTES]?.sensitive || schema?.format === 'password';
  if (typeof value === 'string') yield { path, text: value, sensitive };
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    const inner = schema && (schema.items ?? propertyOf(schema, key) ?? schema.additionalProperties);
    yield* textsIn(item, inner, [...path, key], sensitive);
  }
}

/** A controller may parse a file or a URL and pass on a part. These are the parts that look like credentials. */
function credentialsIn(text: string): string[] {
  const patterns = [
    /(?:pass|secret|token|key|credential)\w*["']?\s*[:=]\s*["']?([^\s"',&}]+)/gi,
    /\/\/[^/\s:@]*:([^/\s@]+)@/g,
    /\b((?=\w{0,99}\d)(?=\w{0,99}[a-z])\w+)/gi,
  ];
  return patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, part = '']) => part));
}

/** The lines of a file that are too long to occur by chance. */
function longLinesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.length >= 24);
}

/** kubectl keeps the whole manifest in an annotation, which is not the operator's doing. */
function writtenPartOf(self: StoredObject): object {
  const { labels, annotations: { [lastAppliedAnnotation]: applied, ...annotations } = {} } = self.metadata;
  return { metadata: { labels, annotations }, status: dig(self, 'status') };
}

export class LeakDetector {
  /** By field. An earlier value stays a secret after an update. */
  private readonly secrets = new Map<string, string[]>();

  constructor(private readonly fixture: Fixture) {}

  get fields(): string[] {
    return [...this.secrets.keys()];
  }

  async check(objects: Objects, recorder: WriteRecorder): Promise<void> {
    const self = objects.get(this.fixture.resource.path);
    if (self) this.learn(self);
    if (this.secrets.size === 0) return;
    const outputs = [
      ...recorder.sent.map(({ title, write }) => ({
        title,
        kind: write.kind.kind,
        body: this.bodyOf(write),
      })),
      { title: 'the resource', kind: self?.kind ?? '', body: self && writtenPartOf(self) },
      { title: 'an Event', kind: Event.kind, body: await this.eventMessages() },
      { title: 'the log', kind: '', body: this.fixture.logs },
    ];
    for (const [field, secrets] of this.secrets) {
      // It knows how JSON and URLs quote a value, but would take each short line of a file for a secret.
      const encoded = secrets.map((each) => Buffer.from(each).toString('base64'));
      const redactor = new Redactor([...secrets.filter((each) => !each.includes('\n')), ...encoded]);
      const holdsOne = (text: string): boolean =>
        secrets.some((each) => text.includes(each)) || redactor.redact(text) !== text;
      for (const { title, kind, body } of outputs) {
        for (const { path, text } of textsIn(body)) {
          if (isIgnored(this.fixture.ignore, kind, path) || !holdsOne(text)) continue;
          throw new ControllerFault(
            `${field} is sensitive, but its value is in ${title}, at ${path.join('.')}; write it only to a Secret. If that is chance, give the field a value that occurs nowhere else`,
          );
        }
      }
    }
  }

  private learn(self: StoredObject): void {
    const { kind } = this.fixture.resource;
    if (!isCustomKind(kind)) return;
    const { metadata, status, ...body } = self as StoredObject & { status?: unknown };
    const texts = [...textsIn(body, internalsOf(kind).schemas().root)];
    const open = [
      metadata.name,
      metadata.namespace,
      ...texts.map(({ text, sensitive }) => (sensitive ? '' : text)),
    ].join('\n');
    for (const { path, text } of texts.filter(({ sensitive }) => sensitive)) {
      const parts = [text.trim(), ...longLinesOf(text), ...credentialsIn(text)];
      const secrets = parts.filter((part) => part.length >= minLength && !open.includes(part));
      const field = path.join('.');
      if (secrets.length > 0)
        this.secrets.set(field, [...new Set([...(this.secrets.get(field) ?? []), ...secrets])]);
    }
  }

  /** What a write makes readable. The resource's own spec is where the values come from. */
  private bodyOf(write: Write): unknown {
    if (isSecret(write.kind)) return undefined;
    const { kind, object } = this.fixture.resource;
    if (write.kind.kind !== kind.kind || write.metadata.name !== object.metadata.name)
      return 'object' in write ? write.object : 'patch' in write && write.patch;
    return write.verb === 'status' && { status: dig(write.object, 'status') };
  }

  private async eventMessages(): Promise<unknown> {
    const { plane, resource } = this.fixture;
    const path = collectionPath(Event, resource.object.metadata.namespace);
    const { items } = await plane.request<{ items: { message?: string }[] }>('GET', path);
    return items.map(({ message }) => ({ message }));
  }
}
