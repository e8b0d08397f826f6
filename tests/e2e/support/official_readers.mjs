// Prints what a provider's official SDK makes of recorded streams, as one JSON object by file.
// Arguments: the folder that holds node_modules, the API, and the files. Nothing is sent anywhere.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [folder, api, ...files] = process.argv.slice(2);
const load = createRequire(`${folder}/`);
let recording;
globalThis.fetch = async () =>
  new Response(recording, { headers: { "content-type": "text/event-stream" } });

const options = { apiKey: "none", maxRetries: 0, logLevel: "off" };
const user = [{ role: "user", content: "x" }];
const call = (id, name, input) => ({
  id: id ?? null,
  name,
  arguments: typeof input === "string" ? JSON.parse(input || "{}") : (input ?? {}),
});

const readers = {
  async chat() {
    const { OpenAI } = load("openai");
    const stream = new OpenAI(options).chat.completions.stream({ model: "m", messages: user });
    const { choices, usage } = await stream.finalChatCompletion();
    const { content, tool_calls } = choices[0].message;
    return {
      text: content ?? "",
      calls: (tool_calls ?? []).map((c) => call(c.id, c.function.name, c.function.arguments)),
      usage,
    };
  },

  async responses() {
    const { OpenAI } = load("openai");
    const stream = new OpenAI(options).responses.stream({ model: "m", input: "x" });
    const { output, output_text, usage } = await stream.finalResponse();
    const calls = output.filter((item) => item.type === "function_call");
    return {
      text: output_text,
      calls: calls.map((c) => call(c.call_id, c.name, c.arguments)),
      usage,
    };
  },

  async anthropic() {
    const { Anthropic } = load("@anthropic-ai/sdk");
    const request = { model: "m", max_tokens: 1, messages: user };
    const { content, usage } = await new Anthropic(options).beta.messages
      .stream(request)
      .finalMessage();
    const blocks = (type) => content.filter((block) => block.type === type);
    return {
      text: blocks("text")
        .map((block) => block.text)
        .join(""),
      calls: blocks("tool_use").map((c) => call(c.id, c.name, c.input)),
      usage,
    };
  },

  async gemini() {
    const { models } = new (load("@google/genai").GoogleGenAI)({ apiKey: "none" });
    const result = { text: "", calls: [] };
    for await (const chunk of await models.generateContentStream({ model: "m", contents: "x" })) {
      result.text += chunk.text ?? "";
      result.calls.push(...(chunk.functionCalls ?? []).map((c) => call(c.id, c.name, c.args)));
      result.usage = chunk.usageMetadata ?? result.usage;
    }
    return result;
  },

  // Each file holds a schema, and no stream.
  async "anthropic-schema"() {
    const { transformJSONSchema } = load("@anthropic-ai/sdk/lib/transform-json-schema");
    return transformJSONSchema(JSON.parse(recording));
  },
};

const results = {};
for (const file of files) {
  recording = readFileSync(file);
  results[file] = await readers[api]().catch((error) => ({ error: error.message }));
}
console.log(JSON.stringify(results));
