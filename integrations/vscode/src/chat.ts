// The participant @graphflow. No language model is asked.
import * as vscode from "vscode";

import type { Server } from "./server";

interface Reply {
  text: string;
  /** The command that shows more. */
  button?: vscode.Command;
}

async function replyTo(command: string | undefined, prompt: string, server: Server): Promise<Reply> {
  const open = (name: string, title: string, ...input: string[]): vscode.Command => ({ command: `graphflow.${name}`, title, arguments: input });
  switch (command) {
    case "graph": {
      const { text } = await (prompt ? server.ask("walk", { relation: "callers", target: prompt }) : server.ask("inspect", {}));
      return { text, button: open("showGraph", "Show the graph") };
    }
    case "skills":
      return { ...(await server.ask("skills", {})), button: open("skillInsights", "Show skills and lessons") };
    case "diagnose":
      return { ...(await server.ask("diagnose", {})), button: open("showSettings", "Show the settings") };
    case "learn":
      return prompt ? server.ask("addLesson", { text: prompt, about: [] }) : server.ask("reflect", {});
    case "history":
      return server.ask("runs", {});
  }
  if (!prompt) return { text: command ? `Say what is to change after /${command}.` : "Give a name, a few words or a bug report." };
  if (command === "run") return server.ask("run", { task: prompt });
  if (command === "plan") return { ...(await server.ask("plan", { task: prompt, brainstorm: false })), button: open("plan", "Show the steps", prompt) };
  return { ...(await server.ask("preview", { query: prompt })), button: open("previewContext", "Show why", prompt) };
}

export function participant(server: () => Server): vscode.Disposable {
  return vscode.chat.createChatParticipant("graphflow.chat", async ({ command, prompt }, _, stream) => {
    try {
      const { text, button } = await replyTo(command, prompt.trim(), server());
      // A fence that is longer than any in the text keeps it text.
      const fence = (text.match(/`+/g) ?? []).reduce((longest, ticks) => (ticks.length < longest.length ? longest : `${ticks}\``), "```");
      stream.markdown(`${fence}text\n${text}\n${fence}`);
      if (button) stream.button(button);
      return {};
    } catch (error) {
      return { errorDetails: { message: (error as Error).message } };
    }
  });
}
