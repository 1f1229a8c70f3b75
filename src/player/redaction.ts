import { REDACTED } from '../host/text/secrets.ts';
import { isObject } from './definition/references.ts';

/** The part of a value's base64 that is the same whatever surrounds it, for each of the three alignments. */
function base64Forms(value: string): string[] {
  return [0, 1, 2].map((shift) => {
    const bytes = Buffer.from(' '.repeat(shift) + value);
    return bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/**
 * Removes a job's credentials from what its blocks say, in the forms in which programs commonly print them.
 * Unlike `Secrets` it guesses nothing from a text's shape, because outputs are data that must arrive unchanged.
 */
export class Redaction {
  readonly #forms: string[];

  constructor(values: string[]) {
    const forms = values.flatMap((value) => [
      ...[value, value.trim(), JSON.stringify(value).slice(1, -1), encodeURIComponent(value)],
      ...[Buffer.from(value).toString('hex'), ...base64Forms(value)],
      ...value.split(/\r?\n/).filter((line) => line.length >= 16),
    ]);
    this.#forms = [...new Set(forms)].filter(Boolean).sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.#forms.reduce((rest, form) => rest.replaceAll(form, REDACTED), text);
  }

  value(value: unknown): unknown {
    if (this.#forms.length === 0) return value;
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.text(String(value)) === String(value) ? value : REDACTED;
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.value(item)]));
  }
}
