// The fan-out workload on LangGraph, with tracing off.
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { connection, delegation, lead, think } from './workload.mjs';

// ChatOpenAI's own `streaming` would download a tokenizer, so the graph asks for the stream.
function buildGraph(name, tools) {
  const model = new ChatOpenAI({
    model: name,
    apiKey: connection.apiKey,
    useResponsesApi: false,
    configuration: { baseURL: connection.baseURL },
  }).bindTools(tools);
  const system = { role: 'system', content: 'Work.' };
  const ask = async ({ messages }) => ({ messages: [await model.invoke([system, ...messages])] });
  return new StateGraph(MessagesAnnotation)
    .addNode('model', ask)
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile();
}

function runner(model, { execute, ...description }) {
  const graph = buildGraph(model, [tool(execute, description)]);
  // With no callbacks, a worker's tokens stay out of the lead's stream.
  const options = { streamMode: 'messages', callbacks: [] };
  return async (content) => {
    const stream = await graph.stream({ messages: [{ role: 'user', content }] }, options);
    let text = '';
    for await (const [chunk] of stream) {
      if (chunk.type === 'ai') text += chunk.text;
    }
    return text;
  };
}

await lead(runner('lead', delegation(runner('worker', think))));
