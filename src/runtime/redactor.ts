import { isSecret, type Typed } from '../kube/groups.js';

/** Errors and logs often quote their input. This blanks the values of the Secrets that a pass has handled. */
export class Redactor {
  private readonly secrets: { data?: object; stringData?: object }[] = [];
  private values?: readonly string[];

  /** @param known values that are secret from the start */
  constructor(private readonly known: readonly string[] = []) {}

  get empty(): boolean {
    return this.known.length + this.secrets.length === 0;
  }

  /** Remembers `object` if it is a Secret, and gives it back. */
  track<T extends Typed | undefined>(object: T): T {
    if (object && isSecret(object)) this.add(object);
    return object;
  }

  trackText(text: string): void {
    this.add({ stringData: { text } });
  }

  redact(text: string): string {
    this.values ??= this.spellings();
    return this.values.reduce((result, value) => result.replaceAll(value, '[redacted]'), text);
  }

  /** For a container's output. A program that cannot load a file from a Secret quotes a part of it, maybe cut short. */
  redactOutput(text: string): string {
    return this.redact(text).replace(/(?<=["'`])[^"'`\\\n]{4,}(?=["'`\\\n]|$)/g, (quoted) => {
      const part = quoted.replace(/\.{3}$/, '');
      return part.length >= 4 && this.values?.some((value) => value.includes(part)) ? '[redacted]' : quoted;
    });
  }

  private add(secret: object): void {
    this.secrets.push(secret);
    this.values = undefined;
  }

  /** Longest first, as one may hold another. */
  private spellings(): string[] {
    const values = this.secrets.flatMap(({ data, stringData }) => [
      ...Object.values(stringData ?? {}).map(String),
      ...Object.values(data ?? {}).flatMap((value) => [
        String(value),
        Buffer.from(String(value), 'base64').toString(),
      ]),
    ]);
    const spellings = [...this.known, ...values]
      .flatMap((value) => [value.trim(), ...value.split('\n').map((line) => line.trim())])
      .filter((value) => value.length >= 4)
      .flatMap(quotings);
    return [...new Set(spellings)].sort((a, b) => b.length - a.length);
  }
}

const hex = (character: string, digits: number): string =>
  character.charCodeAt(0).toString(16).padStart(digits, '0');

/** An error quotes a value as JSON or as part of a URL, and libraries differ in which characters they escape. */
function quotings(value: string): string[] {
  if (/^[\w.-]+$/.test(value)) return [value];
  const json = JSON.stringify(value).slice(1, -1);
  const escaped = (characters: RegExp): string => json.replace(characters, (each) => `\\u${hex(each, 4)}`);
  // Through a Buffer, half a character cannot throw.
  const whole = Buffer.from(value).toString();
  const component = encodeURIComponent(whole);
  const strict = component.replace(/[!'()*]/g, (each) => `%${hex(each, 2).toUpperCase()}`);
  return [
    value,
    json,
    // Go's JSON, and Python's.
    escaped(/[<>&\u2028\u2029]/g),
    escaped(/[\u007f-\uffff]/g),
    component,
    encodeURI(whole),
    // Their URLs, and their queries.
    strict,
    strict.replaceAll('%20', '+'),
    new URLSearchParams({ '': whole }).toString().slice(1),
    Object.assign(new URL('http://host'), { password: whole }).password,
  ];
}
