import * as vscode from "vscode";

import type { Address, View } from "../../../viewer/src/api";
import { participant } from "./chat";
import { installMcp } from "./install";
import { Panel } from "./panel";
import { MissingProgram } from "./program";
import { renameTask, review } from "./review";
import { Server } from "./server";
import { Status } from "./status";

interface Project {
  server: Server;
  panel: Panel;
}

async function complain(error: Error): Promise<void> {
  const actions = error instanceof MissingProgram ? ["Set the path"] : [];
  if (await vscode.window.showErrorMessage(error.message, ...actions)) await vscode.commands.executeCommand("workbench.action.openSettings", "graphflow.path");
}

/** What a command was given, or else what the user types over the selected text. */
async function inputOf(given: unknown, prompt: string): Promise<string | undefined> {
  if (typeof given === "string") return given;
  const editor = vscode.window.activeTextEditor;
  return vscode.window.showInputBox({ prompt, value: editor?.document.getText(editor.selection) });
}

export function activate(context: vscode.ExtensionContext): void {
  const [status, log] = [new Status(), vscode.window.createOutputChannel("GraphFlow")];
  const projects = new Map<string | undefined, Project>();
  const projectOf = (file = vscode.window.activeTextEditor?.document.uri): Project => {
    const folder = ((file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0])?.uri;
    let project = projects.get(folder?.fsPath);
    if (!project) {
      const server = new Server(folder, log);
      project = { server, panel: new Panel(vscode.Uri.joinPath(context.extensionUri, "dist"), server) };
      projects.set(folder?.fsPath, project);
      context.subscriptions.push(server, project.panel);
    }
    return project;
  };
  const refresh = (file?: vscode.Uri): void => void status.refresh(projectOf(file).server);
  const restart = (): void => {
    projects.forEach(({ server }) => server.dispose());
    refresh();
  };

  const show = async ({ server, panel }: Project, view: View, params: Address["params"] = {}): Promise<void> => {
    if (!server.folder && view !== "settings") throw new Error("Open a folder first: GraphFlow works on a project.");
    // A program that cannot start gets a message, not an empty tab.
    await server.ask("settings", {}).catch((error: Error) => (error instanceof MissingProgram ? Promise.reject(error) : undefined));
    panel.show({ view, params });
    void status.refresh(server);
  };
  const showWith = (view: View, key: string, prompt: string) => async (project: Project, given: unknown): Promise<void> => {
    const input = await inputOf(given, prompt);
    if (input !== undefined) await show(project, view, { [key]: input });
  };
  const apply = async (project: Project, task?: string): Promise<void> => {
    if (task && !(await review(project.server, task))) await show(project, "plan", { task });
  };
  const commands: Record<string, (project: Project, given: unknown) => Promise<void>> = {
    showSettings: (project) => show(project, "settings"),
    showGraph: (project) => show(project, "graph"),
    skillInsights: (project) => show(project, "learned"),
    previewContext: showWith("context", "query", "A name, a few words or a bug report"),
    plan: showWith("plan", "task", "What is to change? Put names in backticks"),
    showRoutes: (project) => show(project, "routes"),
    showUnused: (project) => show(project, "unused"),
    showImpact: (project) => show(project, "impact"),
    grep: showWith("grep", "pattern", "The text to find"),
    rename: async (project) => apply(project, await renameTask(project.server)),
    applyChange: async (project, given) => apply(project, await inputOf(given, "A rename, a move, a removal or a change of parameters")),
    runTask: async (project, given) => {
      const task = await inputOf(given, "The task to run");
      if (task) await show(project, "runs", { run: (await project.server.ask("run", { task })).data.runId });
    },
    enrichGraph: async ({ server }) => {
      const title = "GraphFlow is writing summaries with your Economy model";
      const { text } = await vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, () => server.ask("enrich", {}));
      void vscode.window.showInformationMessage(text);
    },
    installMcp: ({ server }) => installMcp(server.folder),
  };

  context.subscriptions.push(
    status,
    log,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`graphflow.${name}`, (given: unknown) => run(projectOf(), given).catch((error: Error) => void complain(error)))),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => vscode.workspace.getWorkspaceFolder(uri) && refresh(uri)),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("graphflow.path") && restart()),
  );
  // Some editors that are built on VS Code have no chat.
  if (vscode.chat) context.subscriptions.push(participant(() => projectOf().server));
  refresh();
}
