// The vault's published interface: its Anchor IDL and its Web3MCP config.
import { findAddress, fromBase58 } from "../chain/keys.js";
import { computeDiscriminator } from "../chain/publish.js";
import { SYSTEM_PROGRAM } from "../chain/transaction.js";

export const VAULT_PROGRAM_ID = "Vau1t11111111111111111111111111111111111111";

const SEED = "vault";
const constantSeed = { kind: "const", value: [...Buffer.from(SEED)] };
const amountArgument = { name: "amount", type: "u64" };

/**
 * @param {string} namespace
 * @param {string} name
 */
const buildIdlEntry = (namespace, name) => ({
  name,
  discriminator: [...computeDiscriminator(`${namespace}:${name}`)],
});

/**
 * @param {string} name
 * @param {Record<string, string>} fields
 */
const buildStructType = (name, fields) => ({
  name,
  type: {
    kind: "struct",
    fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
  },
});

const INSTRUCTIONS = [
  {
    name: "initialize",
    args: [],
    title: "Open a vault",
    summary: "Opens the signer's vault, and pays its rent.",
  },
  {
    name: "deposit",
    args: [amountArgument],
    title: "Deposit SOL",
    summary: "Moves SOL from the signer into their vault.",
  },
  {
    name: "withdraw",
    args: [amountArgument],
    title: "Withdraw SOL",
    summary: "Moves SOL from the signer's vault back to them.",
  },
];

export const VAULT_IDL = {
  address: VAULT_PROGRAM_ID,
  metadata: {
    name: "vault",
    version: "0.1.0",
    spec: "0.1.0",
    description: "A SOL vault for each wallet",
  },
  instructions: INSTRUCTIONS.map(({ name, args, summary }) => ({
    ...buildIdlEntry("global", name),
    docs: [summary],
    accounts: [
      { name: "owner", writable: true, signer: true },
      {
        name: "vault",
        writable: true,
        pda: { seeds: [constantSeed, { kind: "account", path: "owner" }] },
      },
      { name: "system_program", address: SYSTEM_PROGRAM },
    ],
    args,
  })),
  accounts: [buildIdlEntry("account", "Vault")],
  events: [buildIdlEntry("event", "BalanceChanged")],
  errors: [
    { code: 6000, name: "ZeroAmount", msg: "The amount must be above zero" },
    { code: 6001, name: "InsufficientFunds", msg: "The vault holds less than that" },
    { code: 6002, name: "AlreadyInitialized", msg: "This wallet already has a vault" },
  ],
  types: [
    buildStructType("Vault", { owner: "pubkey", balance: "u64", bump: "u8" }),
    buildStructType("BalanceChanged", { owner: "pubkey", previous: "u64", balance: "u64" }),
  ],
};

const INPUTS = {
  amount: { type: "string", pattern: "^[1-9][0-9]*$", description: "How many lamports" },
  owner: {
    type: "string",
    pattern: "^[1-9A-HJ-NP-Za-km-z]{32,44}$",
    description: "The wallet's address",
  },
};

/** @param {string[]} required */
const buildInputSchema = (required) => ({
  type: "object",
  properties: Object.fromEntries(
    Object.entries(INPUTS).filter(([name]) => required.includes(name)),
  ),
  required,
  additionalProperties: false,
});

export const VAULT_CONFIG = {
  standard: "web3mcp",
  version: "0.2.0",
  programId: VAULT_PROGRAM_ID,
  idl: VAULT_IDL,
  tools: [
    {
      name: "get_vault",
      title: "Read a vault",
      description: "Shows how many lamports a wallet has in its vault.",
      annotations: { readOnlyHint: true },
      inputSchema: buildInputSchema(["owner"]),
      solana: {
        kind: "accountRead",
        account: "Vault",
        accounts: {
          vault: { source: "pda", seeds: [constantSeed, { kind: "input", input: "owner" }] },
        },
      },
    },
    ...INSTRUCTIONS.map(({ name, args, title, summary }) => ({
      name,
      title,
      description: summary,
      inputSchema: buildInputSchema(args.map((argument) => argument.name)),
      solana: {
        kind: "instruction",
        instruction: name,
        accounts: {
          owner: { source: "signer" },
          vault: { source: "idl" },
          system_program: { source: "program", address: SYSTEM_PROGRAM },
        },
        effects: { stateChanging: true, financial: true, summary },
      },
    })),
  ],
};

/** @param {string} owner */
export const vaultAddress = (owner) => findAddress(VAULT_PROGRAM_ID, [SEED, fromBase58(owner)]);

/**
 * @param {"initialize" | "deposit" | "withdraw"} name
 * @param {string} owner
 * @param {bigint} [amount]
 * @returns {import("../chain/transaction.js").Instruction}
 */
export function vaultInstruction(name, owner, amount) {
  const args = BigUint64Array.from(amount === undefined ? [] : [amount]);
  return {
    programId: VAULT_PROGRAM_ID,
    accounts: [
      { pubkey: owner, isSigner: true, isWritable: true },
      { pubkey: vaultAddress(owner), isSigner: false, isWritable: true },
      { pubkey: SYSTEM_PROGRAM, isSigner: false, isWritable: false },
    ],
    data: Buffer.concat([computeDiscriminator(`global:${name}`), Buffer.from(args.buffer)]),
  };
}
