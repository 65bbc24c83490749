// Newer than TypeScript 4's description of browsers.
declare var DecompressionStream: { new (format: "deflate"): TransformStream };
