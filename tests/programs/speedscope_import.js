// Runs speedscope's own importer on a file, and prints each profile's stacks as JSON.
// speedscope ships only as a browser application, so its bundle is run with a hook and no page.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const release = path.join(path.dirname(fs.realpathSync(process.argv[2])), "../dist/release");
const bundle = fs.readdirSync(release).find((name) => /^speedscope-.*\.js$/.test(name));
const source = fs.readFileSync(path.join(release, bundle), "utf8");
const importer = /async function ([\w$]+)\([^)]*\)\{return\(await [\w$]+\)\.importProfileGroupFromText/;
const hooked = source.replace(importer, "globalThis.importText=$1;$&");

const anything = new Proxy(function () {}, {
    get: (_, key) => (key === Symbol.toPrimitive ? () => "" : key === "then" ? undefined : anything),
    apply: () => anything,
    construct: () => anything,
});
const messages = [];
const page = { console: { log: (line) => messages.push(line) }, TextDecoder, TextEncoder };
for (const name of ["window", "self", "document", "navigator", "location", "matchMedia", "localStorage"])
    page[name] = anything;
// The last statement draws the application.
vm.runInNewContext(hooked.replace(/console\.log\(`speedscope v/, "return;$&"), page);

page.importText("profile.txt", fs.readFileSync(process.argv[3], "utf8")).then((group) => {
    const stacks = {};
    for (const profile of group.profiles) {
        const stack = [];
        profile.forEachCall(
            (node) => {
                stack.push(node.frame.name);
                stacks[stack.join(";")] = true;
            },
            () => stack.pop(),
        );
    }
    console.log(JSON.stringify({ messages, stacks: Object.keys(stacks) }));
});
