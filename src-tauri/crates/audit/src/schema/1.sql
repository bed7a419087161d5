-- Format version 1.

-- One row per request, without its payloads.
CREATE TABLE calls (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    time        INTEGER NOT NULL, -- microseconds since 1970
    connection  INTEGER NOT NULL, -- the id of the connection's first request
    client      TEXT NOT NULL,
    server      TEXT NOT NULL,
    from_server INTEGER NOT NULL, -- the server asked the client
    method      TEXT NOT NULL,
    tool        TEXT,
    protocol    INTEGER NOT NULL, -- a handshake, list or ping
    summary     TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    duration_ms REAL
) STRICT;

CREATE INDEX calls_pending ON calls (id) WHERE outcome = 'pending';

-- Whole JSON-RPC messages, masked.
CREATE TABLE messages (
    call     INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    kind     TEXT NOT NULL,    -- 'request', 'reply' or 'notifications'
    size     INTEGER NOT NULL, -- in bytes, before compression
    encoding TEXT NOT NULL,    -- 'plain' or 'zstd'
    body     BLOB NOT NULL
) STRICT;

CREATE INDEX messages_by_call ON messages (call);

-- The hash chain: a link for each request, each ending, and each change that the user made.
CREATE TABLE chain (
    link   INTEGER PRIMARY KEY AUTOINCREMENT,
    kind   TEXT NOT NULL, -- 'request', 'notifications', 'ending' or 'change'
    call   INTEGER,       -- its row may have been erased since
    change TEXT,          -- JSON: time, text, and for a removal which calls went
    digest BLOB NOT NULL, -- BLAKE3 of the columns that chain.rs lists for its kind
    hash   BLOB NOT NULL  -- BLAKE3 of the previous hash, kind, call and digest
) STRICT;

CREATE INDEX chain_changes ON chain (link) WHERE change IS NOT NULL;

-- The retention limits that were last set, which outlast an emptied config.toml, and what
-- retention has seen of the clock.
CREATE TABLE limits (
    name  TEXT PRIMARY KEY, -- 'days', 'mib', 'clock' or 'leap'
    value INTEGER NOT NULL
) STRICT;
