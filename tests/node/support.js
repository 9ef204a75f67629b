import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const binaries = resolve(repository, process.env.CARGO_TARGET_DIR ?? "target", "debug");
export const read = (path) => readFileSync(join(repository, path), "utf8");

const base = mkdtempSync(join(tmpdir(), "graphflow-"));
process.on("exit", () => rmSync(base, { recursive: true, maxRetries: 5 }));

export function scratch(fixture = "", name = "my é ") {
  const folder = mkdtempSync(join(base, name));
  for (const file of fixture.split(/^\/\/- /m).slice(1)) {
    const [path, ...lines] = file.split("\n");
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), lines.join("\n"));
  }
  return folder;
}

export const shop = (more = "") => scratch(read("tests/binary/support/shop.txt") + more);

/** No test sees the user's config. */
export const env = { HOME: scratch(), PATH: process.env.PATH };

export const graphflow = (root, ...args) => JSON.parse(execFileSync(join(binaries, "graphflow"), ["--json", ...args], { cwd: root, env }));

export function commitAll(root) {
  for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]]) {
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: root, env });
  }
}

/** Starts a server that lasts for the test, and returns the JSON that it prints first. */
export async function serve(t, root, args, more = {}) {
  const child = spawn(join(binaries, "graphflow"), ["--json", ...args], { cwd: root, env: { ...env, ...more }, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  return { ...JSON.parse(await once(child.stdout, "data")), child };
}

export const allOnPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)).filter(existsSync);
export const onPath = (name) => allOnPath(name)[0];
export const browserPath = process.env.CHROMIUM ?? ["chromium", "chromium-browser", "google-chrome"].map(onPath).find(Boolean);

/** In CI, a missing program fails its tests. */
export const needs = (path, name) => ({ skip: !path && !process.env.CI && `needs ${name} on PATH` });

export async function openPage(t, options) {
  const browser = await chromium.launch({ executablePath: browserPath, args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] });
  t.after(() => browser.close());
  return (await browser.newContext({ viewport: { width: 1400, height: 850 }, ...options })).newPage();
}
