export function describeRoute(branch: string, base: string, pr: boolean): string {
  return `${branch} → ${base}${pr ? ', by pull request' : ''}`;
}

export function describeGates(gates: Record<string, string | undefined>, pending = false): string {
  if (pending) return 'none yet: they will be detected from the tests that this run sets up';
  const named = Object.entries(gates).filter(([, command]) => command !== undefined);
  return named.map(([name, command]) => `${name}: ${command}`).join('\n') || 'none';
}

/** The usual case takes no line. */
export function describeSandbox(confined: boolean): string | undefined {
  return confined ? undefined : 'off: sessions and gates can reach all of your files and keys';
}

export function describeSaved(ref: string, what: string): string {
  return `saved ${what}\n  See it: git show ${ref}\n  Get it back: git restore --source ${ref} -- <path>`;
}

export function table(rows: [label: string, value: string | undefined][]): string {
  const shown = rows.filter(([, value]) => value !== undefined);
  return shown
    .map(([label, value = '']) => `  ${label.padEnd(9)}${value.replaceAll('\n', `\n${' '.repeat(11)}`)}`)
    .join('\n');
}
