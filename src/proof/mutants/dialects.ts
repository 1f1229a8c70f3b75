import type { Language } from '../syntax/languages.ts';
import type { Node } from '../syntax/tree.ts';

export interface Rewrite {
  /** The node to replace, if not the one that was looked at. */
  at?: Node;
  to: string;
  /** What a person is shown, where `to` has more in it to satisfy a compiler. */
  shown?: string;
}

/** How a language spells what the mutations write. */
export interface Dialect {
  always(condition: string): string;
  never(condition: string): string;
  /** A statement that does nothing, to stand for this one. */
  without(statement: string): string;
  /** A value that the language accepts in place of any other, if it has one. */
  nothing?: string;
  /** The zero value of a declared type, if there is sure to be one. */
  zero?(type: string): string | undefined;
  /** Returns `value` in place of a return statement. */
  returning?(value: string, statement: string): string;
}

// The original stays in the text wherever it can: some compilers refuse a variable or an import that nothing uses.
const braces: Dialect = {
  always: (condition) => `(${condition}) || true`,
  never: (condition) => `(${condition}) && false`,
  without: (statement) => `{ if (false) ${statement} }`,
};
const bareIf: Dialect = { ...braces, without: (statement) => `if false { ${statement} }` };
const javascript: Dialect = { ...braces, nothing: 'undefined' };
// TypeScript narrows no types in code that it knows to be unreachable, so it must not see the constants.
const typescript: Dialect = {
  always: (condition) => `(${condition}) || Boolean(1)`,
  never: (condition) => `(${condition}) && Boolean(0)`,
  without: (statement) => `{ if (Boolean(0)) ${statement} }`,
  nothing: '(undefined as any)',
};

const RUST_DEFAULTS =
  /^(String|&('\w+ )?str|(Option|Vec|VecDeque|(Hash|BTree)(Map|Set))<.*|\(\)|bool|[iuf](\d+|size))$/s;

function rustZero(type: string): string | undefined {
  if (type === 'fmt::Result') return 'Ok(())';
  const success = /^(?:\w+::)*Result<(.+?)(?:,[^,]*)?>$/s.exec(type)?.[1];
  if (!RUST_DEFAULTS.test(success ?? type)) return undefined;
  return success ? 'Ok(Default::default())' : 'Default::default()';
}

export const DIALECTS: Record<Language, Dialect> = {
  javascript,
  typescript,
  tsx: typescript,
  python: {
    always: (condition) => `(${condition}) or True`,
    never: (condition) => `(${condition}) and False`,
    without: () => 'pass',
    nothing: 'None',
  },
  ruby: { ...braces, without: () => 'nil', nothing: 'nil' },
  php: { ...braces, nothing: 'null', zero: (type) => ({ string: "''", array: '[]' })[type] },
  go: {
    ...bareIf,
    zero: (type) =>
      type === 'string' ? '""' : /^(error$|any$|[*[]\]?\D|map\[|func\()/.test(type) ? 'nil' : `*new(${type})`,
    returning: (value, statement) => `if true { return ${value} }; ${statement}`,
  },
  rust: { ...bareIf, zero: rustZero },
  java: { ...braces, zero: (type) => (type === 'String' ? '""' : /^[A-Z]|\]$/.test(type) ? 'null' : undefined) },
  csharp: { ...braces, zero: (type) => (type === 'string' ? '""' : type === 'void' ? undefined : 'default') },
  c: {
    always: (condition) => `(${condition}) || 1`,
    never: (condition) => `(${condition}) && 0`,
    without: (statement) => `{ if (0) ${statement} }`,
    zero: (type) => (type.endsWith('*') ? '0' : undefined),
  },
  cpp: { ...braces, zero: (type) => (/^(auto|void)$|&$/.test(type) ? undefined : '{}') },
};
