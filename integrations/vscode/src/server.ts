// One `graphflow ui` for one folder. It starts at the first question, and again if it has stopped.
import { type ChildProcess, spawn } from "node:child_process";
import { homedir } from "node:os";
import { createInterface } from "node:readline";

import type * as vscode from "vscode";

import { type Answer, type Op, type Operations, post } from "../../../viewer/src/api";
import { MissingProgram, programPath } from "./program";

interface Address {
  port: number;
  token: string;
}

export class Server implements vscode.Disposable {
  private child?: ChildProcess;
  private address?: Promise<Address>;

  constructor(readonly folder: vscode.Uri | undefined, private readonly log: vscode.OutputChannel) {}

  async ask<O extends Op>(op: O, args: Operations[O][0]): Promise<Answer<O>> {
    const { port, token } = await (this.address ??= this.start());
    return post(`http://127.0.0.1:${port}/api`, token, op, args);
  }

  dispose(): void {
    this.child?.kill();
    this.child = this.address = undefined;
  }

  private start(): Promise<Address> {
    const path = programPath();
    const project = this.folder ? ["--root", this.folder.fsPath] : [];
    // The home folder is never taken for a project, and Windows would look for the program in one.
    const child = (this.child = spawn(path, ["ui", "--no-open", "--json", "--attached", ...project], { cwd: homedir(), windowsHide: true }));
    let lastWords = "";
    createInterface(child.stderr).on("line", (line) => this.log.appendLine((lastWords = line)));
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void => {
        if (this.child === child) this.child = this.address = undefined;
        reject(error);
      };
      child.on("error", () => fail(new MissingProgram(path)));
      child.on("close", () => fail(new Error(`GraphFlow has stopped. ${lastWords}`)));
      createInterface(child.stdout).once("line", (line) => {
        try {
          resolve(JSON.parse(line) as Address);
        } catch {
          fail(new MissingProgram(path));
        }
      });
    });
  }
}
