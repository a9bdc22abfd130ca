// Talks to an agent with the official AG-UI client, which checks each event and their order. Arguments: URL, token.
const { HttpAgent } = require("@ag-ui/client");
const { EventSchemas } = require("@ag-ui/core/schemas");

const [url, token] = process.argv.slice(2);
const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${token}` } });
let count = 0;

async function run(parameters) {
  let ending;
  await agent.runAgent(parameters, {
    onEvent({ event }) {
      EventSchemas.parse(event);
      ending = event.outcome?.type ?? event.code;
    },
  });
  console.log("ended:", ending);
}

function say(content) {
  agent.addMessage({ id: `user-${++count}`, role: "user", content });
  return run({});
}

function answer(approved) {
  const [waiting] = agent.pendingInterrupts;
  const call = agent.messages.flatMap((m) => m.toolCalls ?? []).find((c) => c.id === waiting.toolCallId);
  console.log("asked:", waiting.reason, call.function.name);
  return run({ resume: [{ interruptId: waiting.id, status: "resolved", payload: { approved, reason: "Too late." } }] });
}

(async () => {
  await say('call look_up {"order":"7"}\ncall refund {"order":"7"}');
  await answer(true);
  await say([{ type: "text", text: 'call refund {"order":"8"}' }]);
  await answer(false);
  await say("stumble");
  for (const m of agent.messages.filter((m) => m.role !== "user")) {
    console.log(`${m.role}:`, m.toolCalls?.map((c) => c.function.name + c.function.arguments).join() ?? m.content);
  }
  await say("fail");
})().catch((error) => { console.error(error); process.exit(1); });
