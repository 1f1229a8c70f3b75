import { type Makefile, parseMakefile, type Rule } from '../../host/config/makefile.ts';
import { differsIn, type Watcher } from './runner-settings.ts';

const REFERENCE = /\$\$|\$[({]([\w.-]+)[)}]/g;
/** Every word that may name a variable: `$(X)`, `$(X:.c=.o)`, `$(call X)`, `ifdef X`. */
const NAMES = /(?<=\$[({](?:call )?|ifn?def )[\w.-]+/g;
const ALWAYS_READ = ['SHELL', '.SHELLFLAGS', 'MAKEFLAGS', 'MAKE', 'PATH', '.DEFAULT_GOAL'];
const ALWAYS_APPLIED = ['.IGNORE', '.ONESHELL', '.EXPORT_ALL_VARIABLES', '.DEFAULT'];
const MAX_EXPANSION = 20_000;

/** Replaces plain references. A variable that is set more than once stands for all its values. */
function expand(text: string, { variables }: Makefile): string {
  let room = MAX_EXPANSION;
  const within = (part: string, open: string[]): string =>
    part.replace(REFERENCE, (whole, name?: string) => {
      if (name === 'MAKE') return 'make';
      if (!name || open.includes(name) || room < 0) return whole;
      const value = variables.flatMap((variable) => (variable.name === name ? variable.value : [])).join(' ');
      room -= value.length;
      return value ? within(value, [...open, name]) : whole;
    });
  return within(text, []);
}

function defaultGoal({ rules, variables }: Makefile): string | undefined {
  const named = variables.findLast(({ name }) => name === '.DEFAULT_GOAL')?.value;
  return named ?? rules.flatMap(({ targets }) => targets).find((target) => !/^\.|%/.test(target));
}

function phonyTargets({ rules }: Makefile): string[] {
  return rules.flatMap(({ targets, prerequisites }) => (targets.includes('.PHONY') ? prerequisites : []));
}

function fits(target: string, wanted: string): boolean {
  const [prefix = '', suffix] = target.split('%');
  if (suffix === undefined) return target === wanted;
  // What a function such as $(patsubst) yields is not known, so any rule for a kind of file may apply.
  return wanted.includes('$') ? suffix.startsWith('.') : wanted.startsWith(prefix) && wanted.endsWith(suffix);
}

/** What `make <goals>` runs, given a Makefile with its includes, and a watcher for those parts of any of the files. */
export function makeReach(source: string, goals: string[]): { recipes: string[]; watcher: Watcher } {
  const whole = parseMakefile(source);
  const wordsOf = (words: string[]): string[] => expand(words.join(' '), whole).split(' ').filter(Boolean);
  const wanted = new Set([...(goals.length > 0 ? goals : [defaultGoal(whole) ?? '']), ...ALWAYS_APPLIED]);
  const rules = new Set<Rule>();
  const expanded = whole.rules.map((rule) => ({ rule, targets: wordsOf(rule.targets) }));
  for (const name of wanted) {
    for (const { rule, targets } of expanded) {
      if (rules.has(rule) || !targets.some((target) => fits(target, name))) continue;
      rules.add(rule);
      for (const prerequisite of wordsOf(rule.prerequisites)) wanted.add(prerequisite);
    }
  }

  const used = new Set(ALWAYS_READ);
  const noteNames = (text: string): void => {
    for (const name of text.match(NAMES) ?? []) used.add(name);
  };
  for (const { targets, prerequisites, text } of rules) noteNames([...targets, ...prerequisites, text].join(' '));
  for (const { name, exported } of whole.variables) if (exported) used.add(name);
  for (const name of used) for (const variable of whole.variables) if (variable.name === name) noteNames(variable.text);

  const isWanted = (target: string): boolean => [...wanted].some((name) => fits(target, name));
  const watcher = differsIn(({ text }) => {
    const file = parseMakefile(text);
    const phony = phonyTargets(file);
    return {
      rules: file.rules
        .flatMap((rule) =>
          wordsOf(rule.targets)
            .filter(isWanted)
            .map((target) => [target, rule.prerequisites, rule.text]),
        )
        .sort((a, b) => String(a[0]).localeCompare(String(b[0]))),
      variables: file.variables
        .filter(({ name, exported }) => exported || used.has(name))
        .map((variable) => variable.text),
      // A target that is no longer phony is skipped when a file or folder has its name.
      stillPhony: phonyTargets(whole).filter((target) => wanted.has(target) && phony.includes(target)),
      includes: file.includes,
      directives: file.directives,
      goal: goals.length > 0 ? undefined : defaultGoal(file),
    };
  });
  const recipes = [...rules].flatMap(({ recipe, prerequisites }) =>
    recipe.map((line) => expand(line.replaceAll('$<', prerequisites[0] ?? ''), whole).replaceAll('$$', '$')),
  );
  return { recipes, watcher };
}
