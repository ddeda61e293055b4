/** Go's YAML reader refuses these characters, or takes them for line breaks. JSON leaves them unescaped. */
export function escapeForGo(yaml: string): string {
  return yaml.replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
