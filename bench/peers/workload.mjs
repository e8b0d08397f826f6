// What the peers share. Each is run as: node FILE BASE_URL
import { z } from 'zod';

export const connection = { baseURL: process.argv[2], apiKey: 'dummy' };

export const think = {
  name: 'think',
  description: 'Note a thought.',
  schema: z.object({ thought: z.string() }),
  execute: async () => 'ok',
};

let workerCharacters = 0;

// The lead's one tool. `runWorker` takes a task and gives the worker's whole text.
export function delegation(runWorker) {
  return {
    name: 'run_background_agent',
    description: 'Run a sub-agent on a task.',
    schema: z.object({ agent: z.string(), task: z.string() }),
    execute: async ({ task }) => {
      const text = await runWorker(task);
      workerCharacters += text.length;
      return text;
    },
  };
}

export async function gather(pieces) {
  let text = '';
  for await (const piece of pieces) text += piece;
  return text;
}

export async function lead(runLead) {
  await runLead('Go.');
  console.log(workerCharacters);
}
