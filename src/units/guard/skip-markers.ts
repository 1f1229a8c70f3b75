import { codeOnly, endOfBrackets, type Language, languageOf, unformatted } from '../../proof/gate-changes/lexer.ts';

interface Marker {
  offset: number;
  /** The marker and its condition, however they are formatted. */
  what: string;
  /** The name of the test that it applies to. */
  test: string;
}

interface Syntax {
  /** Where a test is named: the `name` group. */
  declaration: RegExp;
  /** Markers that stand before their test's name. */
  ahead(code: string): RegExp[];
  /** Markers that stand after it. */
  within(code: string): RegExp[];
}

const pattern = (...parts: string[]): RegExp => new RegExp(parts.join(''), 'g');
const { raw } = String;

const JS_TEST = '(?:[xf]?(?:it|test|describe)|context|suite|specify)';
const JS_MODIFIERS = raw`(?:\s*\.\s*(?:concurrent|sequential|serial|parallel|shuffle|describe))*\s*\.\s*`;
const JS_OWN_NAME = raw`(?<![\w$.])`;
const JS_TITLE = raw`\s*\(\s*" *"\s*,`;
/** `skip(2)` takes items off a list. */
const NO_COUNT = raw`(?!\s*\(\s*\d)`;

const SYNTAX: Record<Language, Syntax> = {
  js: {
    declaration: /(?:\b[xf]?(?:it|test|describe|context|suite|specify)(?:\s*\.\s*\w+)*|\))\s*\(\s*(?<name>" *")/dg,
    ahead: () => [
      pattern(
        JS_OWN_NAME,
        JS_TEST,
        JS_MODIFIERS,
        raw`(?:skip|only|todo|fails?|failing|fixme|skipIf|todoIf|runIf|if|expectFailure)\b`,
        NO_COUNT,
      ),
      pattern(raw`(?<![\w$.]|function )(?:x(?:it|test|describe|context|specify)|fit|fdescribe)(?=\s*\(\s*"|\.each\b)`),
      pattern(JS_OWN_NAME, raw`(?!${JS_TEST}\b)[\w$]+\.(?:skip|only)(?=${JS_TITLE}\s*(?:async|function|\())`),
    ],
    within: (code) => [
      pattern(JS_OWN_NAME, raw`(?:t|ctx|this)\s*\.\s*(?:skip|todo)(?=\s*\()`, NO_COUNT),
      pattern(
        raw`\b(?:skip|only|todo|fails|expectFailure)\b(?<=\b${JS_TEST}(?:${JS_TITLE}|\s*\()\s*\{(?:[^{}]{0,300},)?\s*\w+)`,
        raw`(?:\s*:(?!\s*(?:false|undefined|null)\s*[,}])[^,}]*|(?=\s*[,}]))`,
      ),
      ...(/\(\s*\{[\w\s,]*\bskip\b[\w\s,]*\}\s*\)\s*=>/.test(code)
        ? [pattern(JS_OWN_NAME, raw`skip(?=\()`, NO_COUNT)]
        : []),
    ],
  },
  python: {
    declaration: /\b(?:def|class)\s+(?<name>\w+)/dg,
    ahead: () => [
      /\bmark\s*\.\s*(?:skip|skipif|xfail)\b/g,
      /(?:@\s*|\bunittest\.)(?:skip|skipIf|skipUnless|expectedFailure)\b/g,
    ],
    within: () => [
      /\bpytest\.(?:skip|xfail|importorskip|exit)(?=\s*\()|\.skipTest\b|\braise\s+(?:\w+\.)*SkipTest\b/g,
      /\b__test__\s*=\s*False|\b__unittest_skip__\b|\bcollect_ignore(?:_glob)?\b/g,
    ],
  },
  go: {
    declaration: /\bfunc\s+(?:\([^()]*\)\s*)?(?<name>\w+)/dg,
    ahead: () => [],
    within: (code) => {
      const testers = new Set(code.match(/\b\w+(?=\s+\*?testing\.(?:T|B|F|TB)\b)/g));
      return [pattern(raw`\b(?:${['t', raw`T\(\)`, ...testers].join('|')})\.Skip(?:f|Now)?\b`)];
    },
  },
  rust: {
    declaration: /\bfn\s+(?<name>\w+)/dg,
    ahead: () => [
      /#\s*\[\s*ignore\b/g,
      /#\s*\[\s*cfg_attr\s*\([^\]]*,\s*ignore\b/g,
      /#\s*\[\s*cfg\s*\(\s*(?:any\s*\(\s*\)|false)\s*\)/g,
    ],
    within: () => [],
  },
};

const CONDITIONAL = /(if|unless)$/i;
const GO_TAGS = [process.platform, process.arch === 'x64' ? 'amd64' : process.arch, 'unix', 'gc', 'cgo'];

/** Whether `go test` on this machine builds a file with this constraint. */
function isBuilt(constraint: string): boolean {
  let rest = constraint
    .replace(/[\w.]+/g, (tag) => (GO_TAGS.includes(tag) || tag.startsWith('go1.') ? '1' : '0'))
    .replace(/\s/g, '');
  const flat = (text: string): string =>
    text.split('||').some((all) => all.split('&&').every((term) => /^(!!)*(1|!0)$/.test(term))) ? '1' : '0';
  for (let previous = ''; previous !== rest; ) {
    previous = rest;
    rest = rest.replace(/\(([^()]*)\)/g, (_, inner: string) => flat(inner));
  }
  return flat(rest) === '1';
}

function excludingBuildTags(source: string, code: string): Marker[] {
  const header = source.slice(0, Math.max(code.search(/\bpackage\b/), 0));
  return [...header.matchAll(/^\/\/(?:go:build|\s*(\+)build)[ \t]+(.*)/gm)].flatMap(
    ({ 1: old, 2: tags = '', index }) => {
      const constraint = old ? tags.trim().replace(/\s+/g, '||').replaceAll(',', '&&') : tags;
      return isBuilt(constraint) ? [] : { offset: index, what: constraint.replace(/\s/g, ''), test: '' };
    },
  );
}

function markersIn(path: string, text: string, language: Language): { markers: Marker[]; tests: Set<string> } {
  // `it['skip']` and `{ 'skip': true }` are code, though they are written with strings.
  const source = text
    .replace(/\[['"](skip|only|todo)['"]\]/g, '.$1   ')
    .replace(/['"](skip|only|todo)['"](?=:)/g, ' $1 ');
  const code = codeOnly(source, language);
  const syntax = SYNTAX[language];
  const declared = [...code.matchAll(syntax.declaration)].map(({ indices }) => {
    const [start = 0, end = 0] = indices?.groups?.name ?? [];
    return { start, name: source.slice(start, end).replace(/["'`\\]/g, '') };
  });
  const find = (patterns: RegExp[], testAt: (offset: number) => { name: string } | undefined): Marker[] =>
    patterns
      .flatMap((marker) => [...code.matchAll(marker)])
      .map(({ 0: found, index }) => {
        const end = index + found.length;
        const whole = source.slice(
          index,
          CONDITIONAL.test(found) && code[end] === '(' ? endOfBrackets(code, end) : end,
        );
        return { offset: index, what: unformatted(whole, language), test: testAt(index)?.name ?? '' };
      });
  const markers = [
    ...find(syntax.ahead(code), (offset) => declared.find(({ start }) => start > offset)),
    ...find(syntax.within(code), (offset) => declared.findLast(({ start }) => start < offset)),
    ...(path.endsWith('_test.go') ? excludingBuildTags(source, code) : []),
  ];
  return { markers: markers.sort((a, b) => a.offset - b.offset), tests: new Set(declared.map(({ name }) => name)) };
}

/** The names of the tests in a file, or of the functions in it where tests are told by an attribute. */
export function testNames(path: string, text: string): string[] {
  const language = languageOf(path);
  const names = language ? [...markersIn(path, text, language).tests] : [];
  return language === 'python' || language === 'go'
    ? names.filter((name) => /^(test|example|fuzz)/i.test(name))
    : names;
}

/** The lines of `after`, trimmed, that newly skip a test, focus on one, or expect one to fail. */
export function addedSkipMarkers(path: string, before: string, after: string): string[] {
  const language = languageOf(path);
  if (!language || before === after) return [];
  const [old, now] = [markersIn(path, before, language), markersIn(path, after, language)];
  const claim = (isSame: (marker: Marker) => boolean): boolean => {
    const index = old.markers.findIndex(isSame);
    return index >= 0 && old.markers.splice(index, 1).length > 0;
  };
  const isRenamed = ({ what, test }: Marker): boolean =>
    !old.tests.has(test) && claim((other) => other.what === what && !now.tests.has(other.test));
  const lineStarts = now.markers
    .filter(({ what, test }) => !claim((other) => other.what === what && other.test === test))
    .filter((marker) => !isRenamed(marker))
    .map(({ offset }) => after.lastIndexOf('\n', offset) + 1);
  return [...new Set(lineStarts)].map((start) => (after.slice(start).split('\n', 1)[0] ?? '').trim());
}
