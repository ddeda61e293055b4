/** The input cannot be used. Nothing was written. */
export class ManifestError extends Error {
  override readonly name = 'ManifestError';

  /** @param problems each as `file:line: cause` */
  constructor(readonly problems: readonly string[]) {
    super(someOf(problems));
  }
}

export function someOf(lines: readonly string[]): string {
  const more = lines.length - 20;
  return [...lines.slice(0, 20), ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
}

/** `file:line`, or the name alone for what came from no text. */
export function placeOf({ file, line }: { readonly file: string; readonly line?: number }): string {
  return line === undefined ? file : `${file}:${line}`;
}
