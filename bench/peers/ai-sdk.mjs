// The fan-out workload on the Vercel AI SDK, with no telemetry registered.
import { createOpenAI } from '@ai-sdk/openai';
import { ToolLoopAgent, tool } from 'ai';
import { connection, delegation, gather, lead, think } from './workload.mjs';

const provider = createOpenAI(connection);

function runner(model, { name, description, schema, execute }) {
  const tools = { [name]: tool({ description, inputSchema: schema, execute }) };
  const agent = new ToolLoopAgent({ model: provider.chat(model), instructions: 'Work.', tools });
  return async (prompt) => gather((await agent.stream({ prompt })).textStream);
}

await lead(runner('lead', delegation(runner('worker', think))));
