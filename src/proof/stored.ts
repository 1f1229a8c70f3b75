import { join } from 'node:path';
import * as z from 'zod';
import { parseJson, readText, replaceFile } from '../host/files/files.ts';
import type { Secrets } from '../host/text/secrets.ts';
import { type Proof, proofSchema } from './proof.ts';

const engineProof = z.object({ key: z.string(), proof: proofSchema });

/** A run's latest proof, from its folder. */
export function storedProof(dir: string): Proof | undefined {
  return proofSchema.safeParse(parseJson(readText(join(dir, 'proof.json')))).data;
}

/** Keeps a run's proof, and apart from it the engine's last answer, which holds as long as its `key` does. */
export class ProofStore {
  constructor(
    readonly dir: string,
    readonly secrets: Secrets,
  ) {}

  lastAnswer(): z.infer<typeof engineProof> | undefined {
    return engineProof.safeParse(parseJson(readText(join(this.dir, 'tests', 'proof.json')))).data;
  }

  keepAnswer(key: string, proof: Proof): void {
    this.#write(join('tests', 'proof.json'), { key, proof });
  }

  keep(proof: Proof): void {
    this.#write('proof.json', proof);
  }

  #write(name: string, value: unknown): void {
    replaceFile(join(this.dir, name), JSON.stringify(this.secrets.redactAll(value)));
  }
}
