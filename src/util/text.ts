/** Half a character at the cut would come back from the server changed, and be written again for ever. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** A file that a person has saved, as kubectl reads it: UTF-8, or PowerShell's UTF-16 with its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/** Keeps both ends. A server's refusal names the field first and the cause last, with a whole object between. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = clip(text, Math.ceil(length / 2));
  return head + text.slice(text.length - (length - head.length)).replace(/^[\udc00-\udfff]/, '');
}
