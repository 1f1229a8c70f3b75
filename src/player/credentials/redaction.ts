import { parseJson } from '../../host/files/files.ts';
import { REDACTED } from '../../host/text/secrets.ts';
import { isObject } from '../definition/references.ts';

/** Shorter text would be found in any output. */
const SHORTEST_FIELD = 6;
const SHORTEST_PASSWORD = 4;
const SHORTEST_LINE = 16;
/** Fields that say where a credential is used and by whom. Outputs name these honestly. */
const PUBLIC_FIELD =
  /^(?:type|kind|name|user(?:_?name)?|login|host(?:name)?|server|port|engine|region|db_?name|database|bucket|scopes?|project(?:_?id)?|token_?type|(?:client_?)?email|universe_domain|\w*_uri|\w*_cert_url)$/i;
const PASSWORDS = [
  /:\/\/[^\s/:@]*:(\S+)@/g,
  /:\/\/([^\s/:@]{16,})(?::[^\s/@]*)?@/g,
  /^[\w.@-]+:(?!\/\/)(\S+)$/g,
  /^(?:bearer|basic|token) (\S+)$/gi,
  /(?:pass(?:word|wd)?|pwd|secret|token|key|sig(?:nature)?)\w* *= *["']?([^\s;&"']+)/gi,
];
const JSON_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '"': '"', '\\': '\\', '/': '/' };

function fieldsOf(json: unknown, name = ''): string[] {
  if (typeof json === 'object') return Object.entries(json ?? {}).flatMap(([key, part]) => fieldsOf(part, key));
  const text = String(json);
  if (PUBLIC_FIELD.test(name)) return passwordsIn(text);
  return text.length >= SHORTEST_FIELD ? secretsIn(text) : [];
}

function percentDecoded(text: string): string {
  return String(new URLSearchParams(`a=${text.replace(/[+&]/g, encodeURIComponent)}`).get('a'));
}

function passwordsIn(text: string): string[] {
  return PASSWORDS.flatMap((pattern) => [...text.matchAll(pattern)])
    .flatMap(([, password = '']) => [password, percentDecoded(password)])
    .filter((password) => password.length >= SHORTEST_PASSWORD);
}

/** A credential, and each part of it that a program may take out and print alone. */
function secretsIn(value: string): string[] {
  const json = parseJson(value);
  if (typeof json === 'object') return [value.trim(), ...fieldsOf(json)];
  const lines = value.split(/\r?\n/).filter((line) => line.length >= SHORTEST_LINE);
  return [value, value.trim(), ...lines, ...passwordsIn(value.trim())];
}

/** The part of a value's base64 that is the same whatever surrounds it, for each of the three alignments. */
function base64Forms(value: string): string[] {
  return [0, 1, 2].flatMap((shift) => {
    const bytes = Buffer.from(' '.repeat(shift) + value);
    const form = bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
    return [form, form.replaceAll('+', '-').replaceAll('/', '_')];
  });
}

/** Encoders disagree on which characters to escape, so each may be written in any of its ways. */
function spellings(character: string): string {
  if (/^[a-z0-9]$/i.test(character)) return character;
  const anyCase = (hex: string): string => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const percent = anyCase(Buffer.from(character).toString('hex').replace(/../g, '%$&'));
  const units = character.split('').map((unit) => `\\\\u${anyCase(unit.charCodeAt(0).toString(16).padStart(4, '0'))}`);
  const short = JSON_ESCAPES[character];
  const plain = [...(short ? [`\\${short}`] : []), ...(character === ' ' ? ['+'] : []), character];
  return `(?:${[percent, units.join(''), ...plain.map(RegExp.escape)].join('|')})`;
}

/**
 * Removes a job's credentials from what its blocks say, in the forms in which programs commonly print them.
 * Unlike `Secrets` it guesses nothing from a text's shape, because outputs are data that must arrive unchanged.
 */
export class Redaction {
  readonly #values: string[];
  #patterns: RegExp[] | undefined;

  constructor(values: string[]) {
    this.#values = values;
  }

  get isEmpty(): boolean {
    return this.#values.length === 0;
  }

  /** Only a whole one counts: a part, such as the password "postgres", can be in any file. */
  holdsCredential(text: string): boolean {
    return this.#values.some((value) => text.includes(value.trim()));
  }

  text(text: string): string {
    this.#patterns ??= [...new Set(this.#values.flatMap(secretsIn))]
      .flatMap((secret) => [secret, Buffer.from(secret).toString('hex'), ...base64Forms(secret)])
      .filter((form, index, all) => form && all.indexOf(form) === index)
      .sort((a, b) => b.length - a.length)
      .map((form) => new RegExp([...form].map(spellings).join(''), 'g'));
    return this.#patterns.reduce((rest, pattern) => rest.replace(pattern, REDACTED), text);
  }

  value(value: unknown): unknown {
    if (this.isEmpty) return value;
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.text(String(value)) === String(value) ? value : REDACTED;
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.value(item)]));
  }
}
