// Prints, as JSON, what abaplint sees in the files that standard input lists.
const fs = require("node:fs");
const path = require("node:path");
const lint = require("@abaplint/core");
const { DDIC } = require("@abaplint/core/build/src/ddic");

const { Structures, Expressions } = lint;
const BLOCKS = {
  definition: Structures.ClassDefinition,
  implementation: Structures.ClassImplementation,
  interface: Structures.Interface,
  method: Structures.Method,
  form: Structures.Form,
  function: Structures.FunctionModule,
  module: Structures.Module,
};
const NAMES = [
  Expressions.ClassName, Expressions.InterfaceName, Expressions.MethodName,
  Expressions.FormName, Expressions.Field,
];
const files = JSON.parse(fs.readFileSync(0, "utf8")).map(
  (file) => [path.basename(file), fs.readFileSync(file, "utf8")],
);

function load() {
  const config = lint.Config.getDefault("v758").get();
  config.dependencies = [];
  const registry = new lint.Registry(new lint.Config(JSON.stringify(config)));
  for (const [name, text] of files) registry.addFile(new lint.MemoryFile(name, text));
  return registry;
}

function outline(file) {
  return Object.entries(BLOCKS).flatMap(([kind, type]) =>
    (file.getStructure()?.findAllStructuresRecursive(type) ?? []).map((node) => {
      const header = node.getFirstStatement();
      const name = header.getChildren().find((c) => NAMES.some((n) => c.get() instanceof n));
      const [first, last] = [node.getFirstToken(), node.getLastToken()];
      return [kind, name.concatTokens().toUpperCase(), first.getRow(), last.getRow()];
    }));
}

// A program counts together with its includes.
function parts(registry, object) {
  const own = object.getABAPFiles?.() ?? [];
  const includes = own
    .flatMap((file) => file.getStructure()?.findAllExpressions(Expressions.IncludeName) ?? [])
    .map((node) => registry.getObject("PROG", node.concatTokens()))
    .filter(Boolean);
  return [...own, ...includes.flatMap((include) => parts(registry, include))];
}

// The references that abaplint's syntax check records. They leave out much that it accepts,
// such as most declarations.
function* recorded(spaghetti, names) {
  const scopes = [spaghetti.getTop()];
  for (const scope of scopes) {
    scopes.push(...scope.getChildren());
    for (const { referenceType, resolved, extra, position } of scope.getData().references) {
      if (referenceType.startsWith("Object") && names.includes(position.getFilename())) {
        yield resolved?.getName() ?? extra?.ooName ?? position.getName();
      }
    }
  }
}

// What its parse tree labels as a class or interface, or as the target of a reference type.
function* labelled(spaghetti, file) {
  const tree = file.getStructure();
  for (const type of [Expressions.ClassName, Expressions.InterfaceName, Expressions.SuperClassName]) {
    for (const node of tree.findAllExpressionsRecursive(type)) yield node.concatTokens();
  }
  for (const type of [Expressions.Type, Expressions.TypeTable, Expressions.TypeParam, Expressions.FormParamType]) {
    for (const node of tree.findAllExpressionsRecursive(type)) {
      const target = node.findDirectTokenByText("REF") && !node.findDirectTokenByText("LIKE")
        && (node.findDirectExpression(Expressions.TypeName) ?? node.findDirectExpression(Expressions.FieldChain));
      if (!target) continue;
      const name = target.getFirstToken().getStr();
      const scope = spaghetti.lookupPosition(target.getFirstToken().getStart(), file.getFilename());
      if (!scope?.findType(name) && !isBuiltIn(name)) yield name;
    }
  }
}

function isBuiltIn(name) {
  return ["DATA", "OBJECT"].includes(name.toUpperCase()) || Boolean(new DDIC(registry).lookupBuiltinType(name.toUpperCase()));
}

function uses(registry, object, own) {
  const { spaghetti } = new lint.SyntaxLogic(registry, object).run();
  const names = own.map((file) => file.getFilename());
  const local = new Set(own
    .flatMap((file) => [...file.getInfo().listClassDefinitions(), ...file.getInfo().listInterfaceDefinitions()])
    .map((definition) => definition.name.toUpperCase()));
  const all = [...recorded(spaghetti, names), ...own.flatMap((file) => [...labelled(spaghetti, file)])];
  return [...new Set(all.map((name) => name.toUpperCase()))].filter((name) => !local.has(name));
}

const result = { seconds: Infinity, outlines: {}, objects: [] };
let registry;
for (let round = 0; round < Number(process.argv[2]); round++) {
  registry = load();
  const clock = performance.now();
  registry.parse();
  for (const object of registry.getObjects()) {
    for (const file of object.getABAPFiles?.() ?? []) result.outlines[file.getFilename()] = outline(file);
  }
  result.seconds = Math.min(result.seconds, (performance.now() - clock) / 1000);
}
for (const object of registry.getObjects()) {
  const own = object.isInclude?.() ? [] : parts(registry, object);
  if (!own.length) continue;
  const names = own.map((file) => file.getFilename());
  result.objects.push({ name: object.getName(), files: names, uses: uses(registry, object, own) });
}
process.stdout.write(JSON.stringify(result));
