/** In the order in which make looks for them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

interface Statement {
  /** Without comments or spacing, and led by the conditionals around it. */
  text: string;
}

export interface Rule extends Statement {
  targets: string[];
  prerequisites: string[];
  recipe: string[];
}

export interface Variable extends Statement {
  name: string;
  value: string;
  exported: boolean;
}

export interface Makefile {
  rules: Rule[];
  variables: Variable[];
  includes: string[];
  /** Statements of any other kind, such as a bare `export`. */
  directives: string[];
}

const ASSIGNMENT = /^((?:(?:export|override|private) )*)([^\s:=+?!]+) ?(:{0,3}=|[+?!]=) ?(.*)$/;
const RULE = /^((?:\$\([^()]*\)|\$(?!\([^()]*\))|[^:=$])+)::?(?!=) ?([^;]*)(?:; ?(.*))?$/;

const words = (text: string): string[] => text.split(' ').filter((word) => word !== '' && word !== '|');

/** Reads the statements of a Makefile without evaluating any. */
export function parseMakefile(source: string): Makefile {
  const file: Makefile = { rules: [], variables: [], includes: [], directives: [] };
  const conditions: string[] = [];
  let rule: Rule | undefined;
  let definition: Variable | undefined;
  for (const raw of source.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    const inRecipe = rule !== undefined && raw.startsWith('\t');
    const line = raw
      .replace(inRecipe ? /^\s*@?#.*/ : /(?<!\\)#.*/, '')
      .replace(/\s+/g, ' ')
      .trim();
    if (line === '') continue;
    const under = (text: string): string => [...conditions, text].join('\n');
    const [keyword = '', ...rest] = words(line);
    const [, modifiers = '', name, operator, value = ''] = ASSIGNMENT.exec(line) ?? [];
    if (definition) {
      if (keyword === 'endef') definition = undefined;
      else Object.assign(definition, { value: `${definition.value}\n${line}`, text: `${definition.text}\n${line}` });
    } else if (rule && inRecipe) {
      rule.recipe.push(line.replace(/^[@+ -]+/, ''));
      rule.text += `\n${under(line.replace(/^@ ?/, ''))}`;
    } else if (/^ifn?(eq|def)\b/.test(keyword)) conditions.push(line);
    else if (keyword === 'else') conditions.push(`${conditions.pop()} ${line}`);
    else if (keyword === 'endif') conditions.pop();
    else if (/^[-s]?include$/.test(keyword)) file.includes.push(...rest);
    else if (keyword === 'define') {
      definition = { name: rest[0] ?? '', value: '', exported: false, text: under(line) };
      file.variables.push(definition);
    } else if (name) {
      rule = undefined;
      const text = under(`${modifiers}${name}${operator}${value}`);
      file.variables.push({ name, value, exported: modifiers.includes('export'), text });
    } else {
      const [, targets, prerequisites = '', inline] = RULE.exec(line) ?? [];
      const recipe = inline ? [inline] : [];
      rule = targets
        ? {
            targets: words(targets),
            prerequisites: words(prerequisites),
            recipe,
            text: [under(''), ...recipe].join('\n'),
          }
        : undefined;
      if (rule) file.rules.push(rule);
      else file.directives.push(under(line));
    }
  }
  return file;
}
