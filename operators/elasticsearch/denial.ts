import { summarizeRefusal } from 'cdk8s-operator-kit';

const heading = /Elasticsearch\.elasticsearch\.k8s\.elastic\.co "[^"]*" is invalid: /;

/** ECK's refusal of a write as `CAUSE (FIELD)` for each fault, or undefined if `text` is anything else. */
export function denialIn(text: string): string | undefined {
  const start = text.search(heading);
  return start < 0 ? undefined : summarizeRefusal(text.slice(start), 600).replace(heading, '');
}

/** Any message of ECK's, on one line and short enough for an Event. */
export function shorten(text: string): string {
  return denialIn(text) ?? summarizeRefusal(text.replace(/\s+/g, ' ').trim());
}
