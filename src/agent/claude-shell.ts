// claude stays outside the sandbox, with its login. It hands each command to the program that CLAUDE_CODE_SHELL_PREFIX
// names, which is a script that enters the sandbox.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateDir, replaceFile } from '../host/files/files.ts';
import type { Worktree } from '../host/git/worktree.ts';
import type { Env } from '../host/process/job.ts';
import type { Enclosure, Needs } from '../host/sandbox/sandbox.ts';
import { shellQuote } from '../host/text/text.ts';
import { sessionFolder } from './agent.ts';
import { claudeHome, hooksIn, personalSettings, projectSettings } from './claude-settings.ts';

/** claude may set these itself, whatever cplat's environment holds. */
const OWN_SECRETS = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'CLAUDE_CODE_OAUTH_TOKEN',
  'CLAUDE_CODE_MESSAGING_TOKEN',
];

export function claudeNeeds(root: string, { path }: Worktree): Needs {
  // claude sends the model here for output that was too long to show.
  const longOutputs = join('projects', path.replace(/[^a-zA-Z0-9]/g, '-'));
  const made = ['shell-snapshots', longOutputs.slice(0, 200)].map((name) => join(claudeHome(), name));
  for (const folder of made) makePrivateDir(folder);
  const fromSettings = [...personalSettings(), ...projectSettings(root)].map(({ env }) => env);
  return {
    role: 'session',
    read: [...made, ...['skills', 'plugins/cache'].map((name) => join(claudeHome(), name))],
    laterEnv: Object.assign({}, ...fromSettings),
  };
}

/**
 * What the operator set up for every project needs their home folder, and runs outside: MCP servers, plugins' hooks and
 * their own. The project's hooks may run the project's code, so they go inside with the session's commands.
 */
function script({ prefix, env }: Enclosure): string {
  const variables = Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  const removed = variables.filter(([, value]) => value === undefined).map(([name]) => name);
  const ownHooks = hooksIn(personalSettings()).flatMap(({ command }) => (command ? [shellQuote(command)] : []));
  const outside = 'exec /bin/sh -c "$1"';
  return [
    '#!/bin/sh',
    'case $1 in',
    '  *shell-snapshots/snapshot-zsh-*) shell=zsh ;;',
    `  *'pwd -P >| '*) shell=bash ;;`,
    ...ownHooks.map((command) => `  ${command}) ${outside} ;;`),
    `  *) [ -n "$CLAUDE_PLUGIN_ROOT" ] || { [ -n "$CLAUDE_PROJECT_DIR" ] && [ -z "$CLAUDE_PID" ]; } && ${outside}; shell=sh ;;`,
    'esac',
    `unset CLAUDE_CODE_SHELL_PREFIX ${[...new Set([...OWN_SECRETS, ...removed])].join(' ')}`,
    ...variables.flatMap(([name, value]) => (value === undefined ? [] : [`export ${name}=${shellQuote(value)}`])),
    `exec ${prefix.map(shellQuote).join(' ')} "$shell" -c "$1"\n`,
  ].join('\n');
}

/** The variables that send claude's commands into the enclosure. */
export function shellVariables(enclosure: Enclosure, worktree: Worktree): Env {
  const [file, link] = [join(sessionFolder(worktree), 'shell'), join(enclosure.scratch, 'shell')];
  replaceFile(file, script(enclosure), { executable: true });
  // claude would split a repository's path at " -", and the temporary folder may not run programs.
  symlinkSync(file, link);
  return { CLAUDE_CODE_SHELL_PREFIX: link, CLAUDE_CODE_TMPDIR: enclosure.temporary };
}
