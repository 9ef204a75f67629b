import * as vscode from "vscode";

import type { Server } from "./server";

/** The index's state, in the status bar. */
export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("graphflow", vscode.StatusBarAlignment.Left);
  private latest?: Promise<unknown>;

  /** Asking for the state is what brings the index up to date. */
  async refresh(server: Server): Promise<void> {
    if (!server.folder) return this.item.hide();
    this.show("$(sync~spin) GraphFlow", "Indexing", "graphflow.showGraph");
    const asked = (this.latest = server.ask("pulse", {}));
    try {
      const { files, root } = (await asked).data;
      if (asked === this.latest) this.show(`$(type-hierarchy) GraphFlow: ${files.toLocaleString()} files`, `The index of ${root} is current`, "graphflow.showGraph");
    } catch (error) {
      if (asked === this.latest) this.show("$(warning) GraphFlow", (error as Error).message, "graphflow.showSettings");
    }
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command }).show();
  }
}
