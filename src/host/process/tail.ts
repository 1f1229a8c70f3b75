/** The last bytes of any amount of output, in one fixed buffer. */
export class Tail {
  readonly #buffer: Buffer;
  #length = 0;
  #cut = false;

  constructor(bytes: number) {
    this.#buffer = Buffer.allocUnsafe(bytes);
  }

  add = (chunk: Buffer): void => {
    const incoming = chunk.subarray(-this.#buffer.length);
    const kept = Math.min(this.#length, this.#buffer.length - incoming.length);
    this.#cut ||= kept < this.#length || incoming.length < chunk.length;
    this.#buffer.copyWithin(0, this.#length - kept, this.#length);
    this.#length = kept + incoming.copy(this.#buffer, kept);
  };

  /** A word that lost its start is dropped: half a secret would no longer be recognised as one. */
  text(): string {
    const text = this.#buffer.toString('utf8', 0, this.#length);
    return this.#cut ? text.replace(/^\S{0,4096}/, '…') : text;
  }
}
