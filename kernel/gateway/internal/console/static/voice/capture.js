// Runs on the audio thread. While it is told true it posts 16-bit PCM, a tenth of a second at a time; told false, it posts the rest and then null.
registerProcessor("capture", class extends AudioWorkletProcessor {
  #piece = new DataView(new ArrayBuffer(2 * Math.round(sampleRate / 10)));
  #filled = 0;
  #taking = false;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if ((this.#taking = data)) return;
      this.#post();
      this.port.postMessage(null);
    };
  }

  process([[samples = []]]) {
    for (const sample of this.#taking ? samples : []) {
      this.#piece.setInt16(this.#filled, Math.max(-1, Math.min(1, sample)) * 0x7fff, true);
      if ((this.#filled += 2) === this.#piece.byteLength) this.#post();
    }
    return true;
  }

  #post() {
    if (this.#filled) this.port.postMessage(new Uint8Array(this.#piece.buffer.slice(0, this.#filled)));
    this.#filled = 0;
  }
});
