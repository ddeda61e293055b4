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
      // An error quotes a value as JSON or Go does, or as part of a URL. Through a Buffer, half a character cannot throw.
      .flatMap((value) => [
        value,
        JSON.stringify(value).slice(1, -1),
        encodeURIComponent(Buffer.from(value).toString()),
      ]);
    return [...new Set(spellings)].sort((a, b) => b.length - a.length);
  }
}
