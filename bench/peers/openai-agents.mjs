// The fan-out workload on the OpenAI Agents SDK, over Chat Completions and with tracing off.
import * as sdk from '@openai/agents';
import OpenAI from 'openai';
import { connection, delegation, gather, lead, think } from './workload.mjs';

sdk.setTracingDisabled(true);
sdk.setOpenAIAPI('chat_completions');
sdk.setDefaultOpenAIClient(new OpenAI(connection));

function runner(model, { name, description, schema, execute }) {
  const tools = [sdk.tool({ name, description, parameters: schema, execute })];
  const agent = new sdk.Agent({ name: model, model, instructions: 'Work.', tools });
  return async (input) => {
    const result = await sdk.run(agent, input, { stream: true });
    const text = await gather(result.toTextStream());
    await result.completed;
    return text;
  };
}

await lead(runner('lead', delegation(runner('worker', think))));
