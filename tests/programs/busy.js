// Spends the given number of milliseconds of CPU time in two functions.
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function mix(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++)
    sum = (sum * 31 + i) % 1000003;
  return sum;
}

while (process.cpuUsage().user < process.argv[2] * 1000) {
  fib(24);
  mix(200000);
}
