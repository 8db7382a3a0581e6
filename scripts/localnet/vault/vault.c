/* A SOL vault for each wallet. Follows Anchor's conventions; interface.js has its IDL. */
#include "runtime.h"

/* Discriminators: the first 8 bytes of the SHA-256 of the name in each comment, little-endian. */
#define INITIALIZE 0xed9b980d1f6dafaf      /* global:initialize */
#define DEPOSIT 0xb6f2e15289c623f2         /* global:deposit */
#define WITHDRAW 0x22a16d949c4612b7        /* global:withdraw */
#define FORWARD 0x12f1e1ce74c9a52d         /* global:forward, which is not in the IDL */
#define VAULT_ACCOUNT 0x777598022be808d3   /* account:Vault */
#define BALANCE_CHANGED 0xc994f8893a7d72e7 /* event:BalanceChanged */

#define PACKED __attribute__((packed))
#define LOG(text) sol_log_(text, sizeof(text) - 1)
#define FAIL(name, number, message)                                                                \
    (LOG("AnchorError occurred. Error Code: " #name ". Error Number: " #number                     \
         ". Error Message: " message "."),                                                         \
     number)

enum { OWNER, VAULT, SYSTEM_PROGRAM, ACCOUNT_COUNT, MAX_ACCOUNTS = 16 };
enum { SYSTEM_ASSIGN = 1, SYSTEM_TRANSFER = 2, SYSTEM_ALLOCATE = 8 };

struct PACKED vault {
    u64 discriminator;
    struct key owner;
    u64 balance;
    u8 bump;
};

struct PACKED arguments {
    u64 discriminator;
    u64 amount;
};

struct PACKED system_amount {
    u32 kind;
    u64 amount;
};

struct call {
    struct account accounts[MAX_ACCOUNTS];
    struct meta metas[MAX_ACCOUNTS];
    const struct key *program;
    const struct arguments *arguments;
    u64 arguments_length;
    struct slice seeds[3]; /* "vault", the owner, the bump */
    u8 bump;
};

static const struct key SYSTEM_PROGRAM_ID;

static int is_same_key(const struct key *a, const struct key *b)
{
    for (u64 i = 0; i < sizeof a->bytes; i++)
        if (a->bytes[i] != b->bytes[i])
            return 0;
    return 1;
}

/* Parses `input` into `call`, and returns the account count. Stores only the first MAX_ACCOUNTS.
 */
static u64 read_input(struct call *call, u8 *input)
{
    u64 count = *(u64 *)input;
    input += sizeof count;
    for (u64 i = 0; i < count; i++) {
        struct input_account *raw = (struct input_account *)input;
        if (raw->duplicate_index != NOT_DUPLICATE) {
            if (i < MAX_ACCOUNTS)
                call->accounts[i] = call->accounts[raw->duplicate_index];
            input += sizeof(u64);
            continue;
        }
        if (i < MAX_ACCOUNTS)
            call->accounts[i] = (struct account){
                &raw->key, &raw->lamports, raw->length,      raw->data,         &raw->owner,
                0,         raw->is_signer, raw->is_writable, raw->is_executable};
        input = raw->data + (raw->length + MAX_DATA_INCREASE + 7) / 8 * 8 + sizeof(u64);
    }
    call->arguments_length = *(u64 *)input;
    call->arguments = (const struct arguments *)(input + sizeof(u64));
    call->program = (const struct key *)(input + sizeof(u64) + call->arguments_length);
    return count;
}

static u64 check_accounts(struct call *call)
{
    const struct account *accounts = call->accounts;
    if (!accounts[OWNER].is_signer)
        return FAIL(AccountNotSigner, 3010, "The given account did not sign");
    if (!accounts[OWNER].is_writable || !accounts[VAULT].is_writable)
        return FAIL(ConstraintMut, 2000, "A mut constraint was violated");
    if (!is_same_key(accounts[SYSTEM_PROGRAM].key, &SYSTEM_PROGRAM_ID))
        return FAIL(InvalidProgramId, 3008, "Program ID was not as expected");

    struct key expected;
    call->seeds[0] = (struct slice){"vault", 5};
    call->seeds[1] = (struct slice){accounts[OWNER].key, sizeof(struct key)};
    call->seeds[2] = (struct slice){&call->bump, 1};
    if (sol_try_find_program_address(call->seeds, 2, call->program, &expected, &call->bump) != 0 ||
        !is_same_key(accounts[VAULT].key, &expected))
        return FAIL(ConstraintSeeds, 2006, "A seeds constraint was violated");
    return 0;
}

/* Invokes the system program with the accounts from index `first_index` to VAULT, signed by the
 * vault. */
static void invoke_system_program(const struct call *call, u64 first_index, const void *data,
                                  u64 length)
{
    struct meta metas[] = {{call->accounts[OWNER].key, 1, 1}, {call->accounts[VAULT].key, 1, 1}};
    struct instruction instruction = {
        &SYSTEM_PROGRAM_ID, {metas + first_index, SYSTEM_PROGRAM - first_index}, {data, length}};
    struct slice signer = {call->seeds, 3};
    sol_invoke_signed_c(&instruction, call->accounts, ACCOUNT_COUNT, &signer, 1);
}

static void transfer_to_vault(const struct call *call, u64 lamports)
{
    struct system_amount transfer = {SYSTEM_TRANSFER, lamports};
    invoke_system_program(call, OWNER, &transfer, sizeof transfer);
}

static u64 get_rent_exempt_minimum(u64 size)
{
    const u64 overhead = 128;
    const u64 two_as_double = 0x4000000000000000;
    struct rent rent;
    sol_get_rent_sysvar(&rent);
    return (overhead + size) * rent.lamports_per_byte * (rent.years == two_as_double ? 2 : 1);
}

/* Uses transfer, allocate and assign, because CreateAccount fails if the address already has SOL.
 */
static u64 initialize(const struct call *call)
{
    const struct account *account = &call->accounts[VAULT];
    if (is_same_key(account->owner, call->program))
        return FAIL(AlreadyInitialized, 6002, "This wallet already has a vault");

    u64 rent = get_rent_exempt_minimum(sizeof(struct vault));
    if (*account->lamports < rent)
        transfer_to_vault(call, rent - *account->lamports);
    struct system_amount allocate = {SYSTEM_ALLOCATE, sizeof(struct vault)};
    invoke_system_program(call, VAULT, &allocate, sizeof allocate);
    struct {
        u32 kind;
        struct key owner;
    } assign = {SYSTEM_ASSIGN, *call->program};
    invoke_system_program(call, VAULT, &assign, sizeof assign);

    *(struct vault *)account->data =
        (struct vault){VAULT_ACCOUNT, *call->accounts[OWNER].key, 0, call->bump};
    return 0;
}

static void emit_balance_changed(const struct vault *vault, u64 previous)
{
    struct {
        u64 discriminator;
        struct key owner;
        u64 previous, balance;
    } event = {BALANCE_CHANGED, vault->owner, previous, vault->balance};
    sol_log_data(&(struct slice){&event, sizeof event}, 1);
}

static u64 deposit_or_withdraw(const struct call *call)
{
    const struct account *account = &call->accounts[VAULT];
    struct vault *vault = (struct vault *)account->data;
    if (call->arguments_length < sizeof(struct arguments))
        return FAIL(InstructionDidNotDeserialize, 102,
                    "The program could not deserialize the given instruction");
    if (!is_same_key(account->owner, call->program) || account->length < sizeof *vault)
        return FAIL(AccountNotInitialized, 3012,
                    "The program expected this account to be already initialized");

    u64 amount = call->arguments->amount;
    u64 previous = vault->balance;
    if (amount == 0)
        return FAIL(ZeroAmount, 6000, "The amount must be above zero");
    if (call->arguments->discriminator == DEPOSIT) {
        transfer_to_vault(call, amount);
        vault->balance += amount;
    } else {
        if (amount > previous)
            return FAIL(InsufficientFunds, 6001, "The vault holds less than that");
        vault->balance -= amount;
        *account->lamports -= amount;
        *call->accounts[OWNER].lamports += amount;
    }
    emit_balance_changed(vault, previous);
    return 0;
}

/* Invokes the first account as a program, with the other accounts and the remaining data. */
static u64 forward(struct call *call, u64 account_count)
{
    struct meta *metas = call->metas;
    if (account_count == 0 || account_count > MAX_ACCOUNTS)
        return FAIL(AccountNotEnoughKeys, 3005, "Not enough account keys given to the instruction");
    for (u64 i = 0; i < account_count; i++) {
        const struct account *account = &call->accounts[i];
        metas[i] = (struct meta){account->key, account->is_writable, account->is_signer};
    }
    struct instruction instruction = {
        metas->key,
        {metas + 1, account_count - 1},
        {&call->arguments->amount, call->arguments_length - sizeof(u64)}};
    return sol_invoke_signed_c(&instruction, call->accounts, account_count, 0, 0);
}

u64 entrypoint(u8 *input)
{
    struct call *call = HEAP_START; /* clang limits the stack to 512 bytes */
    u64 account_count = read_input(call, input);
    u64 discriminator = call->arguments_length >= sizeof(u64) ? call->arguments->discriminator : 0;
    if (discriminator == FORWARD)
        return forward(call, account_count);
    if (discriminator == INITIALIZE)
        LOG("Instruction: Initialize");
    else if (discriminator == DEPOSIT)
        LOG("Instruction: Deposit");
    else if (discriminator == WITHDRAW)
        LOG("Instruction: Withdraw");
    else
        return FAIL(InstructionFallbackNotFound, 101, "Fallback functions are not supported");

    if (account_count < ACCOUNT_COUNT)
        return FAIL(AccountNotEnoughKeys, 3005, "Not enough account keys given to the instruction");
    u64 error = check_accounts(call);
    if (error)
        return error;
    return discriminator == INITIALIZE ? initialize(call) : deposit_or_withdraw(call);
}
