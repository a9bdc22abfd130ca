# The words in capitals are filled in by newWorld.
model: {name: "openai:MODEL_NAME", baseURL: MODEL_URL, apiKey: MODEL_KEY}
gateway: {port: 0}
workspace: {hostPath: work}
tools: {sets: [processes, research]}
mcpServers:
  stock: {url: SERVICES/mcp, allow: ["*"]}
telemetry: {endpoint: SERVICES/otlp, metricInterval: 5s}
memory: {searchTool: the manual, cacheBytes: 4000000}
planner: true
delegation: {decision: true, learning: true}
goals: true
policy:
  budgets: [{spend: $1000000, per: day}, {calls: 100000000, per: day}, {calls: 3, of: "tool_call:skill_subscribe", per: 3650d}]
  prices: {"*": {input: $1, output: $2}}
  audit: {signingKey: the-key-that-signs-the-audit-log-0123}
chain:
  rpc: {urls: [RPC_URL]}
  keyFile: wallet.json
  moderatorKeyFile: moderator.json
  limits: {poll: 50ms}
  executor: {poll: 500ms}
graphs: true
worker: {verifier: {disabled: true}}
subscriptions:
  treasury: TREASURY
  plans:
    tides: {developer: DEVELOPER, monthly: 50000000, yearly: 500000000}
social: true
marketplace: true
team: true
bridges:
  agui: true
  langchain: true
  a2a: {card: true}
  x402: {pay: true}
  farcaster: {apiKey: the-key-of-neynar, signer: the-signer, baseURL: SERVICES/neynar}
eval: {follow: true, poll: 1s}
docker: {host: "unix://HOME/no-engine"}
desktop: true
voice:
  transcription: {baseURL: SPEECH_URL, apiKey: SPEECH_KEY}
  speech: {baseURL: SPEECH_URL, apiKey: SPEECH_KEY}
channels:
  telegram: TELEGRAM
  matrix: MATRIX
  slack: SLACK
  discord: DISCORD
