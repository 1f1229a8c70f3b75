import type { Sandbox } from '../../host/sandbox/sandbox.ts';
import type { Proof } from '../../proof/proof.ts';
import { type Request, StandaloneProver } from '../../proof/standalone.ts';
import { reportFor } from '../report-output.ts';
import type { Screen } from '../screen.ts';

interface Work extends Pick<Request, 'config' | 'signal'> {
  root: string;
  sandbox: Sandbox | undefined;
  /** The commits before and after the session. */
  origin: string;
  commit: string;
  title: string;
}

/** Proves the session's work, and shows the report. Undefined if there is no change, or no gate to prove it with. */
export async function proveWork(screen: Screen, work: Work): Promise<Proof | undefined> {
  const { config, signal, title } = work;
  await using prover = new StandaloneProver(work.root);
  const [base, head] = [await prover.objects.commit(work.origin), await prover.objects.commit(work.commit)];
  if (!base || !head || base.tree === head.tree || Object.keys(config.gates).length === 0) return undefined;
  const { manager, owner } = prover.checkouts;
  manager.confine(work.sandbox, { id: owner });
  const proof = await prover.prove({
    ...{ base, head, config, signal, secrets: screen.secrets, criteria: [], revises: [], allowRed: false },
    onProgress: (activity) => screen.live('prove', activity),
  });
  screen.settle();
  screen.stream.write(`${reportFor(screen.stream, { title, proof })}\n\n`);
  return proof;
}
