/** In the order in which they run. */
export const GATE_NAMES = ['build', 'lint', 'test'] as const;
export type GateName = (typeof GATE_NAMES)[number];
