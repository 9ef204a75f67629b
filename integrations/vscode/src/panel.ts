// The viewer in an editor's tab. Its questions pass through here, so it never sees the token.
import * as vscode from "vscode";

import type { Address, FromPanel, ToPanel } from "../../../viewer/src/api";
import { review } from "./review";
import type { Server } from "./server";

export class Panel implements vscode.Disposable {
  private tab?: vscode.WebviewPanel;
  private wish?: ToPanel;

  constructor(private readonly assets: vscode.Uri, private readonly server: Server) {}

  show(address: Address): void {
    this.wish = address;
    if (!this.tab) return this.create();
    this.tab.reveal();
    void this.tab.webview.postMessage(this.wish);
  }

  dispose(): void {
    this.tab?.dispose();
  }

  private create(): void {
    const options = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [this.assets] };
    const { webview } = (this.tab = vscode.window.createWebviewPanel("graphflow", "GraphFlow", vscode.ViewColumn.Active, options));
    const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name)).toString();
    webview.html = `<!doctype html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}">
      <link rel="stylesheet" href="${asset("viewer.css")}"><script defer src="${asset("viewer.js")}"></script></head><body></body></html>`;
    webview.onDidReceiveMessage(async (message: FromPanel) => {
      const reply = await this.reply(message);
      if (reply && this.tab?.webview === webview) void webview.postMessage(reply);
    });
    this.tab.onDidDispose(() => (this.tab = undefined));
  }

  private async reply(message: FromPanel): Promise<ToPanel | undefined> {
    if ("ready" in message) return this.wish;
    if ("op" in message) {
      const { id, op, args } = message;
      return this.server.ask(op, args).then((answer) => ({ id, answer }), (error: Error) => ({ id, error: error.message }));
    }
    if ("review" in message) {
      await review(this.server, message.review, message.accepted).catch((error: Error) => vscode.window.showErrorMessage(error.message));
    } else if (this.server.folder) {
      const selection = new vscode.Range(message.line - 1, 0, message.line - 1, 0);
      await vscode.window.showTextDocument(vscode.Uri.joinPath(this.server.folder, message.open), { selection, viewColumn: vscode.ViewColumn.Beside });
    }
    return undefined;
  }
}
