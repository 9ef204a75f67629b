// Where the binary is.
import { existsSync } from "node:fs";
import { join } from "node:path";

import * as vscode from "vscode";

const NAME = process.platform === "win32" ? "graphflow.exe" : "graphflow";

export class MissingProgram extends Error {
  constructor(path: string) {
    super(`Cannot start "${path}". Install the GraphFlow extension that is built for this platform. Or get the program, from a release or with "cargo install", and give its path in the setting graphflow.path.`);
  }
}

export function programPath(): string {
  const bundled = join(__dirname, NAME);
  return vscode.workspace.getConfiguration("graphflow").get<string>("path") || (existsSync(bundled) ? bundled : NAME);
}
