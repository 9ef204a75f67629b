// Bundles the page, and gathers the licences of the libraries that are in it.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";

import { build } from "esbuild";

const { metafile } = await build({ entryPoints: { viewer: "src/main.tsx" }, bundle: true, minify: true, target: "es2022", outdir: "dist", metafile: true });
const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const notices = [...folders].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${licence}`, "utf8").replaceAll("\r", "")}`;
});
writeFileSync("dist/viewer-licences.txt", notices.join("\n\n"));
