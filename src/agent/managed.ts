// An organisation's settings outrank cplat's flags.
import { existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { type ClaudeSettings, MANAGED_FOLDER, readSettings } from './claude-settings.ts';

/** claude then takes its MCP servers from that file alone, and refuses the flags that choose them. */
export function hasManagedMcp(): boolean {
  return existsSync(join(MANAGED_FOLDER, 'managed-mcp.json'));
}

/** Why a confined session cannot run under these settings, if it cannot. */
export function conflictWithSandbox({ env, sandbox }: ClaudeSettings): string | undefined {
  const setting = sandbox?.enabled
    ? 'sandbox.enabled'
    : env?.CLAUDE_CODE_SHELL_PREFIX !== undefined && 'CLAUDE_CODE_SHELL_PREFIX';
  if (!setting) return undefined;
  return `Your organisation's managed settings for claude set ${setting}, so cplat cannot put a session's commands in its own sandbox.\nTo run under those settings alone, add --no-sandbox.`;
}

/** As far as files show. Settings from a server or a device profile are asked of claude as a session starts. */
export function managedConflict(confined: boolean, mcp: boolean | string | undefined): string | undefined {
  if (typeof mcp === 'string' && hasManagedMcp())
    return "Your organisation's managed-mcp.json chooses claude's MCP servers.\nTo use those, set agent.mcp to true in cplat.yaml.";
  if (!confined) return undefined;
  const files = globSync(['managed-settings.json', 'managed-settings.d/*.json'], { cwd: MANAGED_FOLDER });
  return files.map((name) => conflictWithSandbox(readSettings(join(MANAGED_FOLDER, name)))).find(Boolean);
}
