// Prints, as JSON, the declarations in other objects that each class and each of its methods needs:
// those that abaplint resolves a name to, and those that these refer to in turn.
const fs = require("node:fs");
const path = require("node:path");
const lint = require("@abaplint/core");

const config = lint.Config.getDefault("v758").get();
config.dependencies = [];
const registry = new lint.Registry(new lint.Config(JSON.stringify(config)));
for (const file of JSON.parse(fs.readFileSync(0, "utf8"))) {
  registry.addFile(new lint.MemoryFile(path.basename(file), fs.readFileSync(file, "utf8")));
}
registry.parse();

const objects = [...registry.getObjects()].filter((each) => ["CLAS", "INTF"].includes(each.getType()));
const place = (filename, start) => `${filename}:${start.getRow()}:${start.getCol()}`;
const statementAt = new Map();
const statementsOf = new Map();
for (const object of objects) {
  for (const file of object.getABAPFiles()) {
    const filename = file.getFilename();
    if (filename.includes(".testclasses.")) continue;
    let method = "";
    let structure = [];
    const entries = file.getStatements().filter((each) => !(each.get() instanceof lint.Comment)).map((node) => {
      const words = node.getTokens().map((token) => token.getStr().toUpperCase());
      const entry = { owner: object.getName(), words, refers: new Set(), isMain: file === object.getMainABAPFile() };
      if (words[0] === "METHOD") method = words.slice(1, words.includes("BY") ? words.indexOf("BY") : -1).join("");
      entry.method = method;
      entry.starts = node.getTokens().map((token) => token.getStart());
      entry.isHeader = ["CLASS", "INTERFACE"].includes(words[0]) && words[1] !== "-";
      entry.components = [];
      if (words[0] === "ENDMETHOD") method = "";
      structure.at(-1)?.components.push(entry);
      if (words[0] !== "CONSTANTS") structure.at(-1)?.refers.add(entry);
      if (words.includes("BEGIN") && words[words.indexOf("BEGIN") + 1] === "OF") structure.push(entry);
      if (words.includes("END") && words[words.indexOf("END") + 1] === "OF") structure.pop();
      for (const token of node.getTokens()) statementAt.set(place(filename, token.getStart()), entry);
      return entry;
    });
    statementsOf.set(object, [...(statementsOf.get(object) ?? []), ...entries]);
  }
}

function constructorOf(name) {
  const definition = name && registry.getObject("CLAS", name)?.getDefinition();
  return definition && (definition.getMethodDefinitions().getByName("constructor") ?? constructorOf(definition.getSuperClass()));
}

// Who needs a structure needs its components. Of constants, `a-b` needs only those on its path.
function named(declaration, user, start) {
  const found = [declaration];
  const first = user.starts.findIndex((each) => each.equals(start));
  let at = user.words.findIndex((word, index) => index >= first && word.split("~").at(-1) === nameOf(declaration));
  for (; at >= 0 && user.words[at + 1] === "-"; at += 2) {
    const component = found.at(-1).components.find((each) => nameOf(each) === user.words[at + 2]);
    if (!component) break;
    found.push(component);
  }
  const whole = [found.pop()];
  for (const each of whole) whole.push(...each.components);
  return [...found, ...whole];
}

function nameOf({ words }) {
  return words.includes("BEGIN") ? words[words.indexOf("BEGIN") + 2] : words[1];
}

for (const object of objects) {
  const scopes = [new lint.SyntaxLogic(registry, object).run().spaghetti.getTop()];
  for (const scope of scopes) {
    scopes.push(...scope.getChildren());
    for (const { referenceType, resolved, position } of scope.getData().references) {
      if (!resolved || referenceType.startsWith("Object")) continue;
      const target = referenceType.startsWith("Constructor") ? constructorOf(resolved.getName()) : resolved;
      const declaration = target && statementAt.get(place(target.getFilename(), target.getStart()));
      if (declaration && !declaration.isHeader) {
        const user = statementAt.get(place(position.getFilename(), position.getStart()));
        for (const each of user ? named(declaration, user, position.getStart()) : []) user.refers.add(each);
      }
    }
  }
}

function needs(owner, statements) {
  const reached = new Set(statements);
  for (const statement of reached) statement.refers.forEach((each) => reached.add(each));
  return [...reached]
    .filter((each) => each.owner !== owner)
    .map((each) => [each.owner, each.words.slice(each.words[0] === "CLASS" ? 3 : 1, -1).join("")]);
}

const result = {};
for (const object of objects.filter((each) => each.getType() === "CLAS")) {
  const name = object.getName();
  const statements = statementsOf.get(object) ?? [];
  const methods = new Set(statements.filter((each) => each.isMain && each.method).map((each) => each.method));
  result[name] = { "": needs(name, statements) };
  for (const method of methods) {
    result[name][method] = needs(name, statements.filter((each) => each.isMain && each.method === method));
  }
}
process.stdout.write(JSON.stringify(result));
