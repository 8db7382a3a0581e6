// Benchmarks tools/call over /mcp against MCP Toolbox, the TypeScript SDK and nginx as a plain proxy.
import { printRatios } from "../lib/index.js";
import { compareCases } from "../peers/compare.js";
import { buildSoluaMcpRequest } from "../peers/requests.js";

const { route, getEfficiencyRatio } = await compareCases("/mcp", buildSoluaMcpRequest, ["Toolbox", "SDK", "nginx"]);

printRatios("solua over /mcp", [
  getEfficiencyRatio("route", "Toolbox", 5.5),
  getEfficiencyRatio("route", "SDK", 15),
  getEfficiencyRatio("route", "nginx", 0.4),
  getEfficiencyRatio("lua", "Toolbox", 4),
  getEfficiencyRatio("write", "Toolbox"),
  getEfficiencyRatio("large", "Toolbox", 10),
  getEfficiencyRatio("checked", "Toolbox"),
  { label: "p99 at 64 connections against Toolbox", value: route.solua.p99 / route.Toolbox.p99, atMost: 1 / 3 },
  { label: "Resident memory against Toolbox", value: route.solua.memory / route.Toolbox.memory, atMost: 1 / 3 },
]);
