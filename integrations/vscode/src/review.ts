// Hands a mechanical change to the editor's own preview, which applies it and can undo it.
import * as vscode from "vscode";

import type { Edits, Line, TextEdit } from "../../../viewer/src/api";
import type { Server } from "./server";

const rangeOf = ({ start, end }: TextEdit): vscode.Range => new vscode.Range(start[0] - 1, start[1], end[0] - 1, end[1]);

function workspaceEdit(folder: vscode.Uri, { files, optional, leftovers }: Edits): vscode.WorkspaceEdit {
  const [edit, proven] = [new vscode.WorkspaceEdit(), { label: "Proven", needsConfirmation: false }];
  const uriOf = (path: string): vscode.Uri => vscode.Uri.joinPath(folder, path);
  for (const { path, isNew, isDeleted, edits } of files) {
    if (isNew) edit.createFile(uriOf(path), {}, proven);
    if (!isDeleted) edits.forEach((one) => edit.replace(uriOf(path), rangeOf(one), one.text, proven));
  }
  for (const [path, one] of optional) {
    const leftover = leftovers.find((own) => own.path === path && own.line === one.start[0]);
    edit.replace(uriOf(path), rangeOf(one), one.text, { label: `Leftover: ${leftover?.reason ?? "not proven"}`, needsConfirmation: true });
  }
  // The editor previews only a change of which some part needs confirming.
  const first = files.find(({ isNew, isDeleted }) => !isNew && !isDeleted) ?? files[0];
  if (optional.length === 0 && first) edit.insert(uriOf(first.path), new vscode.Position(0, 0), "", { label: "No leftovers to choose from", needsConfirmation: true });
  for (const { path, isDeleted, movesTo } of files) {
    if (isDeleted) edit.deleteFile(uriOf(path), {}, proven);
    else if (movesTo) edit.renameFile(uriOf(path), uriOf(movesTo), {}, proven);
  }
  return edit;
}

/** Returns `false` if the task is unclear, refused or not mechanical, which its plan explains. */
export async function review(server: Server, task: string, accepted: Line[] = []): Promise<boolean> {
  const { folder } = server;
  if (!folder) throw new Error("Open a folder first: GraphFlow works on a project.");
  // The index knows only what is saved, so an unsaved use would be missed or cut in two.
  const unsaved = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && vscode.workspace.getWorkspaceFolder(uri)?.uri.toString() === folder.toString());
  if (unsaved.length > 0) {
    if (!(await vscode.window.showWarningMessage("GraphFlow works on saved files.", { modal: true }, "Save and go on"))) return true;
    if ((await Promise.all(unsaved.map((document) => document.save()))).includes(false)) throw new Error("A file could not be saved.");
  }
  const { data } = await server.ask("edits", { task, accepted });
  if (data.questions.length > 0) return false;
  if (!(await vscode.workspace.applyEdit(workspaceEdit(folder, data), { isRefactoring: true }))) return true;
  const byHand = data.leftovers.filter(({ path, line, rank }) => rank !== "unlikely" && !data.optional.some(([own, edit]) => own === path && edit.start[0] === line));
  const places = byHand.map(({ path, line, reason }) => `${path}:${line} (${reason})`);
  if (places.length > 0) void vscode.window.showWarningMessage(`Check these by hand: ${places.join(", ")}`);
  return true;
}

/** The task that renames the name at the cursor, or `undefined` if the user gives up. */
export async function renameTask(server: Server): Promise<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  const range = editor?.document.getWordRangeAtPosition(editor.selection.active);
  if (!editor || !range) throw new Error("Put the cursor on a name first.");
  const [name, path] = [editor.document.getText(range), vscode.workspace.asRelativePath(editor.document.uri, false)];
  const wanted = await vscode.window.showInputBox({ prompt: `Rename ${name} to`, value: name });
  if (!wanted || wanted === name) return undefined;
  if (editor.document.isDirty && !(await editor.document.save())) return undefined;
  const line = range.start.line + 1;
  const { data: anchor } = await server.ask("definitionAt", { path, line, name });
  return `rename \`${anchor ?? `${path}:${line}#${name}`}\` to \`${wanted.trim()}\``;
}
