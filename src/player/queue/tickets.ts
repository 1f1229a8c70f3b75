// A job's first ticket is its id. An approval or a retry makes a new one, and the record names the one that counts.
import { randomBytes } from 'node:crypto';
import type { Job } from '../job.ts';

type Ticketed = Pick<Job, 'id' | 'ticket'>;

const roundOf = (ticket: string): number => Number(ticket.split('~')[1] ?? 0);

export const jobOn = (ticket: string): string => ticket.split('~')[0] ?? '';

export function nextTicket({ id, ticket = id }: Ticketed): string {
  return `${id}~${roundOf(ticket) + 1}~${randomBytes(4).toString('hex')}`;
}

/** An `early` ticket has come before the record that names it. */
export function standingOf(held: string, { id, ticket = id }: Ticketed): 'valid' | 'early' | 'void' {
  if (held === ticket) return 'valid';
  return roundOf(held) > roundOf(ticket) ? 'early' : 'void';
}
