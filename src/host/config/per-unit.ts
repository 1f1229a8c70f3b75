export const UNIT_KINDS = ['plan', 'red-tests', 'task', 'verification', 'land'] as const;
export type UnitKind = (typeof UNIT_KINDS)[number];

/** A setting with one value, or one for each kind of unit. */
export type PerUnit = string | Partial<Record<UnitKind | 'default', string>>;

/** Which model a session gets, and how hard it thinks. */
export interface ModelChoice {
  model?: string;
  effort?: string;
  fallbackModel?: string;
}

/** `typed` is the value of `--model`. */
export function modelChoice(
  agent: Partial<Record<keyof ModelChoice, PerUnit>>,
  kind: UnitKind,
  typed?: string,
): ModelChoice {
  const forUnit = (setting?: PerUnit): string | undefined =>
    typeof setting === 'object' ? (setting[kind] ?? setting.default) : setting;
  return {
    model: typed ?? forUnit(agent.model),
    effort: forUnit(agent.effort),
    fallbackModel: forUnit(agent.fallbackModel),
  };
}
