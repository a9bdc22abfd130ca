// The microphone and the speaker of a call, as 16-bit mono PCM in base64. The browser does the resampling.
const sampleRate = 24_000;
const headStart = 0.05; // seconds, so that the next piece comes before this one ends

async function microphone() {
  if (!navigator.mediaDevices) throw new Error("A browser lends its microphone only to a page on HTTPS, or on this machine.");
  return navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1, echoCancellation: true } }).catch((error) => {
    throw new Error({ NotAllowedError: "The microphone is not allowed for this page.", NotFoundError: "There is no microphone." }[error.name] ?? error.message);
  });
}

// openSound must be called for a key or a press, or the browser stays silent. It hands take each piece of a turn, and then null.
export async function openSound(take, signal) {
  const context = new AudioContext({ sampleRate });
  signal.addEventListener("abort", () => context.close());
  const stream = await microphone();
  const release = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);
  await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  capture.port.onmessage = ({ data }) => take(data && btoa(String.fromCharCode(...data)));
  const source = context.createMediaStreamSource(stream);
  source.connect(capture);

  const playing = new Set();
  let playsUntil = 0;
  return {
    source, // which must be held, or it may be collected
    record: (on) => capture.port.postMessage(on),
    play(audio) {
      const pcm = new DataView(Uint8Array.from(atob(audio), (byte) => byte.charCodeAt(0)).buffer);
      const length = pcm.byteLength >> 1;
      if (!length) return;
      const buffer = new AudioBuffer({ length, sampleRate });
      buffer.copyToChannel(Float32Array.from({ length }, (_, i) => pcm.getInt16(2 * i, true) / 0x8000), 0);
      const piece = new AudioBufferSourceNode(context, { buffer });
      piece.connect(context.destination);
      piece.onended = () => playing.delete(piece);
      playing.add(piece);
      if (playsUntil <= context.currentTime) playsUntil = context.currentTime + headStart;
      piece.start(playsUntil);
      playsUntil += buffer.duration;
    },
    hush() {
      playing.forEach((piece) => piece.stop());
      playsUntil = 0;
    },
  };
}
