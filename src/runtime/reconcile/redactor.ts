import { isSecret, type Typed } from '../../kube/groups.js';

/** Errors and logs often quote their input. This blanks the values of the Secrets that a pass has handled. */
export class Redactor {
  private readonly secrets: { data?: object; stringData?: object }[] = [];

  /** @param known values that are secret from the start */
  constructor(private readonly known: readonly string[] = []) {}

  /** Remembers `object` if it is a Secret, and gives it back. */
  track<T extends Typed | undefined>(object: T): T {
    if (object && isSecret(object)) this.secrets.push(object as object);
    return object;
  }

  trackText(text: string): void {
    this.secrets.push({ stringData: { text } });
  }

  redact(text: string): string {
    const values = this.secrets.flatMap(({ data, stringData }) => [
      ...Object.values(stringData ?? {}).map(String),
      ...Object.values(data ?? {}).flatMap((value) => [
        String(value),
        Buffer.from(String(value), 'base64').toString(),
      ]),
    ]);
    return [...this.known, ...values]
      .flatMap((value) => [value.trim(), ...value.split('\n').map((line) => line.trim())])
      .filter((value) => value.length >= 4)
      .sort((a, b) => b.length - a.length)
      .reduce((result, value) => result.replaceAll(value, '[redacted]'), text);
  }
}
