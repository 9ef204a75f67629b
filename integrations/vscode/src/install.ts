// Connects this editor's agent, through `graphflow install`.
import { execFile } from "node:child_process";
import { homedir } from "node:os";

import * as vscode from "vscode";

import { MissingProgram, programPath } from "./program";

interface Changes {
  changes: { path: string; action: string }[];
}

export async function installMcp(folder?: vscode.Uri): Promise<void> {
  const client = ["cursor", "windsurf"].find((name) => vscode.env.appName.toLowerCase().includes(name)) ?? "vscode";
  const path = programPath();
  const install = (flag: string): Promise<Changes> =>
    new Promise((resolve, reject) => {
      execFile(path, ["install", client, "--json", flag, ...(folder ? ["--root", folder.fsPath] : ["--user"])], { cwd: homedir() }, (error, stdout, stderr) => {
        if (error) reject(error.code === "ENOENT" ? new MissingProgram(path) : new Error(stderr));
        else resolve(JSON.parse(stdout) as Changes);
      });
    });
  const changes = (await install("--dry-run")).changes.filter(({ action }) => action !== "keep");
  if (changes.length === 0) return void vscode.window.showInformationMessage("GraphFlow's MCP server is already set up.");
  const detail = changes.map(({ action, path }) => `${action} ${path}`).join("\n");
  if (!(await vscode.window.showInformationMessage("Connect this editor's agent to GraphFlow?", { modal: true, detail }, "Install"))) return;
  await install("--yes");
  void vscode.window.showInformationMessage("GraphFlow's MCP server is set up.");
}
