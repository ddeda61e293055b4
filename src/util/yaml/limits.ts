/** What no reader of YAML goes past. docs/limits.md states them. */
export const yamlLimits = {
  depth: 200,
  /** Of a syntax tree, which takes up to 600 bytes for each. */
  tokens: 250_000,
  /** The others are for all the texts that share one `Usage`. */
  documents: 200_000,
  values: 2_000_000,
  aliasValues: 1_000_000,
  aliasCharacters: 32 * 1024 * 1024,
};

export const tooDeep = `values are nested more than ${yamlLimits.depth} deep`;

/** How much has been read so far. */
export class Usage {
  documents = 0;
  values = 0;
  aliasValues = 0;
  aliasCharacters = 0;

  /** The limit that has been passed, if any. */
  get excess(): string | undefined {
    const { documents, values, aliasValues, aliasCharacters } = yamlLimits;
    if (this.aliasValues > aliasValues || this.aliasCharacters > aliasCharacters) {
      return `aliases expand to more than ${aliasValues} values or ${aliasCharacters} characters`;
    }
    if (this.values > values) return `there are more than ${values} values in all`;
    return this.documents > documents ? `there are more than ${documents} documents in all` : undefined;
  }
}
