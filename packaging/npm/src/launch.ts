// Starts a program from the package that npm chose for this platform. Nothing is downloaded.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const PLATFORM = `${process.platform}-${process.arch}`;

function fail(cause: string): never {
  console.error(`error: ${cause}`);
  process.exit(1);
}

function locate(program: string): string {
  const file = process.platform === "win32" ? `${program}.exe` : program;
  try {
    return createRequire(import.meta.url).resolve(`graphflow-cli-${PLATFORM}/${file}`);
  } catch {
    return fail(`graphflow-cli-${PLATFORM} is not installed; install with optional dependencies, or build from source`);
  }
}

export function launch(program: string): void {
  const child = spawn(locate(program), process.argv.slice(2), { stdio: "inherit" });
  // A terminal sends Ctrl-C to both, and a second one would end the program at once.
  process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
  for (const signal of ["SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("error", (error) => fail(`cannot start ${program}: ${error.message}`));
  child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}
