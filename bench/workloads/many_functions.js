// Compiles and runs the given number of different functions, and keeps them all alive.
const functions = [];
for (let n = 0; n < Number(process.argv[2]); n++) {
  const run = new Function("k", `let s = ${n}; while (k--) s = (s * 31 + k) % 1000003; return s;`);
  functions.push(run);
  run(300);
}
