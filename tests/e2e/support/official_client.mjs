// The official MCP client, which takes its orders as lines of JSON and answers in kind.
// Arguments: the package's folder, "legacy" or "modern", then a URL and a token, or a command.
import { createInterface } from "node:readline";

const [folder, revision, target, ...rest] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } = await import(`${folder}/dist/index.mjs`);
const { StdioClientTransport } = await import(`${folder}/dist/stdio.mjs`);

const print = (message) => console.log(JSON.stringify(message));
const transport = target.startsWith("http:")
  ? new StreamableHTTPClientTransport(new URL(target), {
      requestInit: { headers: { Authorization: `Bearer ${rest[0]}` } },
    })
  : new StdioClientTransport({ command: target, args: rest, env: process.env });
const mode = revision === "modern" ? { pin: "2026-07-28" } : "legacy";
const client = new Client({ name: "test", version: "0" }, { versionNegotiation: { mode } });
const controllers = new Map();

function request({ id, method, params }) {
  if (method === "tools/list") return client.listTools();
  controllers.set(id, new AbortController());
  return client.callTool(params, {
    signal: controllers.get(id).signal,
    onprogress: (progress) => print({ method: "notifications/progress", params: progress }),
  });
}

await client.connect(transport);
print({ type: "connected", version: client.getNegotiatedProtocolVersion() });
for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  if (order.method === "notifications/cancelled") {
    controllers.get(order.params.requestId).abort();
  } else {
    request(order).then(
      (result) => print({ id: order.id, result }),
      (error) => print({ id: order.id, error: { message: error.message } }),
    );
  }
}
await client.close();
