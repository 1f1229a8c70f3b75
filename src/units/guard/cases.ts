import { codeOnly, endOfBrackets, type Language, languageOf } from '../../proof/gate-changes/lexer.ts';

/** A test from the start of its first line, with what decorates it, to where its arguments or its body open. */
const OPENING: Record<Language, RegExp> = {
  js: /^[ \t]*(?:it|test|describe)(?=\(\s*(?<name>" *"))/dgm,
  python: /^(?:[ \t]*@.*\r?\n)*(?<indent>[ \t]*)(?:async )?def (?<name>test\w*)/dgm,
  go: /^func (?<name>Test\w*)[^{]*/dgm,
  rust: /^(?:[ \t]*#\[.*\]\s*)+(?:async )?fn (?<name>\w+)[^{]*/dgm,
};

/** `text` without the tests whose names are picked. */
export function withoutCases(path: string, text: string, isPicked: (name: string) => boolean): string {
  const language = languageOf(path);
  if (!language) return text;
  const code = codeOnly(text, language);
  let [kept, done] = ['', 0];
  for (const { 0: opening, index, indices, groups } of code.matchAll(OPENING[language])) {
    const name = text.slice(...(indices?.groups?.name ?? [0, 0])).replace(/["'`]/g, '');
    if (index < done || !isPicked(name)) continue;
    const from = index + opening.length;
    const indent = groups?.indent ?? '';
    const end = language === 'python' ? endOfSuite(code, from, indent) : endOfBrackets(code, from);
    // A Python class needs a body.
    kept += text.slice(done, index) + (indent && `${indent}pass\n`);
    done = end + (/^;?[ \t]*\r?\n?/.exec(language === 'python' ? '' : code.slice(end, end + 80))?.[0].length ?? 0);
  }
  return kept + text.slice(done);
}

function endOfSuite(code: string, from: number, indent: string): number {
  const dedent = new RegExp(`\\n(?=\\s*\\n[ \\t]{0,${indent.length}}[^\\s)"]|[ \\t]{0,${indent.length}}[^\\s)"])`, 'g');
  dedent.lastIndex = from;
  return (dedent.exec(code)?.index ?? code.length) + 1;
}
