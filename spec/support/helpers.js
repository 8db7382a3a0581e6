// Builds tools for tests.

/** The source of a tool that accepts any arguments. */
export const createTool = (effect, body) => `return {
  description = "For a test.",
  effect = "${effect}",
  input = { type = "object" },
  run = function(args, ctx) ${body} end,
}
`;
