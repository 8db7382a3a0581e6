// Fills a journal directly, which is far faster than making the payments.
import { DatabaseSync } from "node:sqlite";

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];

/**
 * Writes `entryCount` settled payments of the last 30 days to a SQLite store, with their index keys,
 * totals and usage, in the formats of src/journal.
 * @param {string} state
 * @param {number} entryCount
 * @param {string} walletId
 */
export function seedJournal(state, entryCount, walletId) {
  const database = new DatabaseSync(`${state}/store.db`, { timeout: 30_000 });
  const now = Date.now();
  const expiry = now + 400 * DAY_MS;
  database.exec(`
    PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN IMMEDIATE;
    CREATE TEMP TABLE payments AS
      WITH RECURSIVE numbers(n) AS (SELECT ${entryCount} UNION ALL SELECT n - 1 FROM numbers WHERE n > 1),
        times AS (SELECT n, ${now} - n * ${30 * DAY_MS} / ${entryCount} AS ms FROM numbers)
      SELECT ms, printf('%012x%020x', ms, n) AS id, strftime('%FT%H:%M:%fZ', ms / 1000.0, 'unixepoch') AS time
      FROM times;
    INSERT INTO entries (space, key, expires_at, value)
      SELECT 'journal', id, ${expiry}, CAST(json_object(
        'id', id, 'time', time, 'caller', 'bench', 'role', 'agent', 'tool', 'tx.create', 'traceId', id,
        'status', 'succeeded', 'deadline', time, 'walletId', '${walletId}', 'asset', 'SOL', 'amount', '1000',
        'recipient', printf('%044d', 1), 'reserved', json_object('SOL', '126000'), 'txId', id,
        'signature', printf('%088d', 1), 'outflow', json_object('SOL', '6000'), 'endedAt', time,
        'delivered', json('true')) AS BLOB) FROM payments
      UNION ALL SELECT 'journal-index', 'caller/bench/' || id, ${expiry}, x'' FROM payments
      UNION ALL SELECT 'journal-index', 'walletId/${walletId}/' || id, ${expiry}, x'' FROM payments
      UNION ALL SELECT 'journal-totals', substr(time, 1, 10) || '/bench/SOL', ${expiry}, CAST(json_object(
        'payments', count(*), 'outflow', '' || (6000 * count(*)), 'decimals', 9) AS BLOB)
        FROM payments GROUP BY substr(time, 1, 10)`);
  const buckets = database
    .prepare(
      `SELECT (ms + step - 1) / step * step AS time, 6000 * count(*) AS units FROM (
         SELECT ms, ${MINUTE_MS} * CASE WHEN ${now} - ms > ${27 * 60 * MINUTE_MS} THEN 180
           WHEN ${now} - ms > ${75 * MINUTE_MS} THEN 15 ELSE 1 END AS step FROM payments)
       GROUP BY 1 ORDER BY 1`,
    )
    .all();
  const usage = BigUint64Array.from([0, ...buckets.flatMap(({ time, units }) => [time, units])].map(Number), BigInt);
  database
    .prepare("INSERT INTO entries (space, key, value) VALUES ('spending-usage', 'bench/SOL', ?)")
    .run(new Uint8Array(usage.buffer));
  database.exec("COMMIT");
  database.close();
}
