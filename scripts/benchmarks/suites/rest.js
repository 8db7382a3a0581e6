// Benchmarks tool calls over /mcp/call against MCP Toolbox (over /mcp) and nginx as a plain proxy.
import { printRatios } from "../lib/index.js";
import { compareCases } from "../peers/compare.js";
import { buildSoluaRestRequest } from "../peers/requests.js";

const { route, getEfficiencyRatio } = await compareCases("/mcp/call", buildSoluaRestRequest, ["Toolbox", "nginx"]);

printRatios("solua over /mcp/call", [
  getEfficiencyRatio("route", "Toolbox", 2.5),
  getEfficiencyRatio("lua", "Toolbox", 2.5),
  getEfficiencyRatio("write", "Toolbox"),
  getEfficiencyRatio("large", "Toolbox", 8),
  getEfficiencyRatio("checked", "Toolbox"),
  getEfficiencyRatio("route", "nginx"),
  { label: "Resident memory against Toolbox", value: route.solua.memory / route.Toolbox.memory, atMost: 1 / 3 },
]);
