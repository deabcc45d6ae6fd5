// Runs abaplint from the folder named as its argument. One JSON line in, one JSON line out.
"use strict";

const { createRequire } = require("module");
const { join } = require("path");
const { createInterface } = require("readline");
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");

const MAX_PASSES = 200;
const UNREADABLE = new Set(["parser_error", "structure", "cds_parser_error"]);

let abaplint, json5;

// The work is done in a thread, so that this one sees the parent go even if abaplint hangs.
function relay() {
  if (parseInt(process.versions.node, 10) < 18) {
    console.error(`Node.js ${process.versions.node} is too old: 18 or newer is needed.`);
    process.exit(1);
  }
  const thread = new Worker(__filename, { workerData: process.argv[2], stdout: true });
  thread.stdout.pipe(process.stderr);
  thread.on("message", (line) => process.stdout.write(`${line}\n`));
  thread.on("error", (error) => {
    console.error(String(error));
    process.exit(1);
  });
  createInterface({ input: process.stdin })
    .on("line", (line) => thread.postMessage(line))
    .on("close", () => process.exit(0));
}

function answer({ op, ...request }) {
  try {
    if (!json5) {
      const load = createRequire(join(workerData, "package.json"));
      abaplint = load("@abaplint/core");
      json5 = load("json5");
    }
  } catch (error) {
    return { damaged: String(error).split("\n")[0] };
  }
  try {
    return { result: { catalog, parse, lint, fix }[op](request) };
  } catch (error) {
    return { error: String(error) };
  }
}

function catalog() {
  return {
    rules: abaplint.Config.getDefault().get().rules,
    versions: Object.values(abaplint.Version),
    releases: Object.keys(abaplint.Release),
    languages: Object.values(abaplint.LanguageVersion),
  };
}

// abaplint reads its own configuration with this parser.
function parse({ text }) {
  try {
    return { value: json5.parse(text) };
  } catch (error) {
    return { fault: error.message.replace("JSON5: ", "") };
  }
}

function open(config, files) {
  const registry = new abaplint.Registry(new abaplint.Config(JSON.stringify(config)));
  return registry.addFiles(files.map(({ name, text }) => new abaplint.MemoryFile(name, text)));
}

function describe(issue) {
  return {
    file: issue.getFilename(),
    rule: issue.getKey(),
    message: issue.getMessage(),
    severity: issue.getSeverity(),
    start: [issue.getStart().getRow(), issue.getStart().getCol()],
    end: [issue.getEnd().getRow(), issue.getEnd().getCol()],
  };
}

function lint({ config, files }) {
  return open(config, files).findIssues().map(describe);
}

// The issues whose fixes can be applied together: those that share no line with an earlier one.
function compatible(issues, name, first, last) {
  const taken = new Set();
  return issues.filter((issue) => {
    const edits = issue.getDefaultFix() || {};
    if (Object.keys(edits).join() !== name) return false;
    const rows = edits[name].flatMap(({ range }) => {
      const start = range.start.getRow();
      return Array.from({ length: range.end.getRow() - start + 1 }, (_, i) => start + i);
    });
    if (!rows.length || rows.some((row) => row < first || row > last || taken.has(row))) {
      return false;
    }
    rows.forEach((row) => taken.add(row));
    return true;
  });
}

// Fixes the first file, apart from its `head` first and `tail` last lines. A rule whose fixes
// break the code, or lead back to an earlier text, is left out from then on.
function fix({ config, files, head, tail }) {
  const [{ name }, ...others] = files;
  const parser = { ...config, rules: { parser_error: true, cds_parser_error: true } };
  const withText = (text) => [{ name, text }, ...others];
  const faults = (text, issues) =>
    (config.rules.parser_error ? issues : open(parser, withText(text)).findIssues()).filter(
      (issue) => UNREADABLE.has(issue.getKey()),
    ).length;

  let { text } = files[0];
  let issues = open(config, files).findIssues();
  let careful = false;
  const [applied, seen, dropped] = [[], new Set([text]), new Set()];
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const usable = issues.filter((issue) => !dropped.has(issue.getKey()));
    let chosen = compatible(usable, name, head + 1, text.split("\n").length - tail);
    if (!chosen.length) break;
    const rule = chosen[0].getKey();
    if (careful) chosen = chosen.filter((issue) => issue.getKey() === rule);
    const registry = open(config, withText(text));
    abaplint.Edits.applyEditList(registry, chosen.map((issue) => issue.getDefaultFix()));
    const [next, left] = [registry.getFileByName(name).getRaw(), registry.findIssues()];
    if (seen.has(next) || faults(next, left) > faults(text, issues)) {
      if (careful) dropped.add(rule);
      careful = true;
    } else {
      [text, issues] = [next, left];
      seen.add(text);
      chosen.forEach((issue) => applied.push(issue.getKey()));
    }
  }
  return { text, applied, issues: issues.map(describe) };
}

if (isMainThread) {
  relay();
} else {
  parentPort.on("message", (line) =>
    parentPort.postMessage(JSON.stringify(answer(JSON.parse(line)))),
  );
}
