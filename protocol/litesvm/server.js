// Answers JSON-RPC requests, one to a line, from LiteSVM. Methods that begin with "test" set the scene.
const { LiteSvm, Account, FailedTransactionMetadata } = require("litesvm/dist/internal.js");
const bs58 = require("bs58");

const svm = new LiteSvm();
svm.setTransactionHistory(10000n); // by default it forgets, and a repeat lands again
svm.withNativeMints();

// LiteSVM has no blocks. Here each transaction has a slot, and the height moves only when the blockhash expires.
const genesis = svm.latestBlockhash();
const statuses = new Map(), wires = new Map();
let slot = 1000, height = 500, lastExpiry = 0;
svm.warpToSlot(BigInt(slot));

const current = (value) => ({ context: { slot }, value });
const failed = (result) => result instanceof FailedTransactionMetadata;
const view = (account) => account && {
  lamports: Number(account.lamports()),
  owner: bs58.encode(account.owner()),
  data: [Buffer.from(account.data()).toString("base64"), "base64"],
  executable: account.executable(),
  rentEpoch: 0,
};

// errorOf turns Rust's way of printing an error into the RPC's.
function errorOf(result) {
  const text = result.toString().match(/err: (.*?), meta: /)[1];
  const instruction = text.match(/^InstructionError\((\d+), (?:Custom\((\d+)\)|(.*))\)$/);
  if (instruction) return { InstructionError: [+instruction[1], instruction[3] ?? { Custom: +instruction[2] }] };
  const rent = text.match(/^InsufficientFundsForRent \{ account_index: (\d+)/);
  return rent ? { InsufficientFundsForRent: { account_index: +rent[1] } } : text;
}

function wireOf(text, options) {
  if (options?.encoding !== "base64") throw { code: -32602, message: "only base64 is served" };
  const wire = Buffer.from(text, "base64");
  if (wire.length > 1232) throw { code: -32602, message: "transaction too large" };
  return wire;
}

function simulate(wire, signatures, blockhash) {
  svm.setSigverify(signatures);
  svm.setBlockhashCheck(blockhash);
  try {
    return svm.simulateVersionedTransaction(wire);
  } finally {
    svm.setSigverify(true);
    svm.setBlockhashCheck(true);
  }
}

const methods = {
  getGenesisHash: () => genesis,
  getFirstAvailableBlock: () => 0,
  getBlockHeight: () => height,
  getSlot: () => slot,
  getLatestBlockhash: () => current({ blockhash: svm.latestBlockhash(), lastValidBlockHeight: height + 150 }),
  isBlockhashValid: (hash) => current(hash === svm.latestBlockhash()),
  getAccountInfo: (address) => current(view(svm.getAccount(bs58.decode(address)))),
  getMultipleAccounts: (addresses) => current(addresses.map((address) => view(svm.getAccount(bs58.decode(address))))),

  getSignatureStatuses: (signatures, options) => current(signatures.map((signature) => {
    const status = statuses.get(signature);
    return status && (status.slot > lastExpiry || options?.searchTransactionHistory) ? status : null;
  })),

  // No test here looks accounts up in a table, so a transaction holds the address of each that it touches.
  getSignaturesForAddress: (address) => [...wires].reverse()
    .filter(([, wire]) => wire.includes(Buffer.from(bs58.decode(address))))
    .map(([signature]) => ({ signature, memo: null, ...statuses.get(signature) })),
  getTransaction: (signature) => wires.has(signature)
    ? { slot: statuses.get(signature).slot, transaction: [wires.get(signature).toString("base64"), "base64"] }
    : null,

  simulateTransaction(text, options) {
    const result = simulate(wireOf(text, options), !!options.sigVerify, !options.replaceRecentBlockhash);
    const logs = result.meta().logs();
    if (failed(result)) return current({ err: errorOf(result), logs, accounts: null });
    const after = new Map(result.postAccounts().map((entry) => [bs58.encode(entry.address), entry.account()]));
    const accounts = options.accounts?.addresses.map((address) => view(after.get(address) ?? svm.getAccount(bs58.decode(address))));
    return current({ err: null, logs, accounts });
  },

  sendTransaction(text, options) {
    const wire = wireOf(text, options), signature = wire.subarray(1, 65), name = bs58.encode(signature);
    if (!options.skipPreflight) {
      const result = simulate(wire, true, true);
      if (failed(result)) throw { code: -32002, message: `Transaction simulation failed: ${JSON.stringify(errorOf(result))}` };
    }
    const result = svm.sendVersionedTransaction(wire);
    if (!statuses.has(name) && svm.getTransaction(signature)) {
      const err = failed(result) ? errorOf(result) : null;
      statuses.set(name, { slot: ++slot, err, status: err ? { Err: err } : { Ok: null }, confirmations: null, confirmationStatus: "finalized" });
      wires.set(name, wire);
    }
    return name;
  },

  testSetAccount({ Address, Owner, Lamports, Data }) {
    svm.setAccount(bs58.decode(Address), new Account(BigInt(Lamports), Buffer.from(Data ?? "", "base64"), bs58.decode(Owner), false, 0n));
    return ++slot;
  },
  testLoadProgram(address, path) {
    svm.addProgramFromFile(bs58.decode(address), path);
    return ++slot;
  },
  testSetClock(unix) {
    const clock = svm.getClock();
    clock.unixTimestamp = BigInt(unix);
    svm.setClock(clock);
    return ++slot;
  },
  testExpire() {
    svm.expireBlockhash();
    [lastExpiry, slot, height] = [slot, slot + 200, height + 151];
    return slot;
  },
};

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { method, params } = JSON.parse(line);
  let reply;
  try {
    if (!methods[method]) throw { code: -32601, message: "Method not found" };
    reply = { result: methods[method](...(params ?? [])) };
  } catch (e) {
    reply = { error: { code: Number.isInteger(e.code) ? e.code : -32602, message: e.message } };
  }
  process.stdout.write(JSON.stringify(reply) + "\n");
});
