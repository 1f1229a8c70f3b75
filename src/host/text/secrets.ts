import { existsSync } from 'node:fs';

export const REDACTED = '[redacted]';

const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)|(?:^|_)(?:PASS|PAT|DSN|AUTH)$|CREDENTIAL|WEBHOOK|CUSTOM_HEADERS/i;
const SECRET_SHAPE =
  /\b(?:sk-ant-[\w-]{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{16,}|AKIA[A-Z0-9]{16})|(?<=:\/\/[^\s/:@]{0,64}:)[^\s/@"]{1,256}(?=@)/g;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
const RANDOM = /^(?=.*\d)(?=.*[a-z])[a-z\d+/=]{20,}$/i;
/** Honest code may hold these by chance: short values, words, plain addresses, and the frame around a key. */
const GUESSABLE = /^(?:.{0,7}|[a-z_.-]{0,15}|[A-Z_]{0,15}|-----.*|https?:\/\/[\w.:-]+(?:\/[a-z.-]*\d?)*)$/;
/** Shorter values are switches and small numbers, which occur in any text. */
const SHORTEST_SECRET = 6;

function isSwitchOrPath(value: string): boolean {
  // A base64 key can begin with a slash too, but not with a folder of this machine.
  const topFolder = /^\/[\w.@ -]+(?=(?:\/[\w.@ -]+)+$)/.exec(value)?.[0];
  return topFolder ? existsSync(topFolder) : /^(?:\d{1,7}|enabled|disabled|default|~\/[\w.@ /-]+)$/.test(value);
}

const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_KEY');

/** Whether text holds a key of a known shape, or a URL with a password. */
export function holdsKey(text: string): boolean {
  return text.search(SECRET_SHAPE) >= 0;
}

/** Whether a variable or a setting should be kept from code that the operator has not read. */
export function looksSecret(name: string, value: string): boolean {
  const harmless = /^(?:true|false|yes|no|on|off|)$/i.test(value) || isSwitchOrPath(value);
  return holdsKey(value) || (isSecretName(name) && !harmless);
}

/** For a settings file of any format. It errs towards yes. */
export function mentionsSecret(text: string): boolean {
  return /key|token|secret|pass|auth|credential|login|:\/\/[^\s/]+@|__\w+: /i.test(text) || holdsKey(text);
}

/** Keeps known secret values, and text shaped like a key, out of whatever is stored or shown. */
export class Secrets {
  #values: string[] = [];
  /** Value → name, for those so surely secret that a commit which holds one is refused. */
  readonly credentials = new Map<string, string>();

  constructor(env: Record<string, string | undefined> = process.env) {
    for (const [name, value = ''] of Object.entries(env)) {
      this.#learn(name, value, isSecretName(name));
    }
  }

  add(value: string): void {
    const forms = [value, JSON.stringify(value).slice(1, -1), ...value.split(/\r?\n/)];
    const added = forms.filter((form) => form.length >= SHORTEST_SECRET);
    this.#values = [...new Set([...this.#values, ...added])].sort((a, b) => b.length - a.length);
  }

  /** Learns from a file of `NAME=value` or `name: value` lines: values under a secret's name, and any long random one. */
  addFile(text: string): void {
    for (const line of text.split(/\r?\n/)) {
      const [, name = '', rest = line] = /^\s*(?:export\s+)?"?([^\s=:"]*(?::_\w+)?)"?\s*[=:]\s*(.+)$/.exec(line) ?? [];
      const value = /^(["'])(.*?)\1/.exec(rest)?.[2] ?? rest.split(' #')[0]?.trim() ?? '';
      this.#learn(name, value, SECRET_NAME.test(name) || /^(?=.*\d)(?=.*[a-z])\S{16,}$/i.test(value));
    }
  }

  #learn(name: string, value: string, redacted: boolean): void {
    const password = URL_PASSWORD.exec(value)?.[1];
    if (password) this.add(password);
    if (redacted && !isSwitchOrPath(value)) this.add(value);
    const sure = redacted && !isSwitchOrPath(value) && (isSecretName(name) || RANDOM.test(value));
    for (const line of (password ?? (sure ? value : '')).split(/\r?\n/))
      if (!GUESSABLE.test(line)) this.credentials.set(line, name || 'a copied file');
  }

  redact(text: string): string {
    return this.#values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text).replace(SECRET_SHAPE, REDACTED);
  }

  /** A copy of a JSON value, with each of its strings redacted. */
  redactAll<T>(value: T): T {
    return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === 'string' ? this.redact(part) : part));
  }
}
