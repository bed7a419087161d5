-- Format version 2: review marks, and what makes queries fast.

CREATE TABLE marks (
    call    INTEGER PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
    flagged INTEGER NOT NULL, -- else it is reviewed
    note    TEXT NOT NULL
) STRICT;

-- The last link of the chain that the OTLP collector has taken. No row while that is off.
CREATE TABLE exported (link INTEGER NOT NULL) STRICT;

-- Everything below is derived from the calls and their messages.

-- Each combination that occurs. One index on it serves any mix of these fields.
CREATE TABLE series (
    id       INTEGER PRIMARY KEY,
    server   TEXT NOT NULL,
    tool     TEXT,
    client   TEXT NOT NULL,
    method   TEXT NOT NULL,
    protocol INTEGER NOT NULL,
    outcome  TEXT NOT NULL
) STRICT;

CREATE INDEX series_by_name ON series (server, tool, client, method, protocol, outcome);

ALTER TABLE calls ADD COLUMN series INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN reply_bytes INTEGER;

INSERT INTO series (server, tool, client, method, protocol, outcome)
SELECT DISTINCT server, tool, client, method, protocol, outcome FROM calls;

UPDATE calls SET
    reply_bytes = (SELECT size FROM messages WHERE call = calls.id AND kind = 'reply'),
    series = (
        SELECT id FROM series WHERE (server, tool, client, method, protocol, outcome)
        IS (calls.server, calls.tool, calls.client, calls.method, calls.protocol, calls.outcome)
    );

DROP INDEX calls_pending;
CREATE INDEX calls_by_series ON calls (series, id, duration_ms, reply_bytes);
CREATE INDEX calls_by_connection ON calls (connection);
-- By number of digits, so that each part stays in order of id.
CREATE INDEX calls_by_slowness ON calls (length(CAST(duration_ms AS INTEGER)), id, duration_ms);

-- Each minute, hour, day and longer span in which a call started.
CREATE TABLE periods (
    span  INTEGER NOT NULL, -- its length in minutes
    start INTEGER NOT NULL, -- minutes since 1970
    first INTEGER NOT NULL, -- its calls lie within these ids, whatever the clock did
    last  INTEGER NOT NULL,
    PRIMARY KEY (span, start)
) STRICT, WITHOUT ROWID;

CREATE TABLE tallies (
    span        INTEGER NOT NULL,
    start       INTEGER NOT NULL,
    series      INTEGER NOT NULL,
    calls       INTEGER NOT NULL,
    reply_bytes INTEGER NOT NULL,
    durations   BLOB NOT NULL, -- see tallies/durations.rs
    PRIMARY KEY (span, start, series)
) STRICT, WITHOUT ROWID;

-- The search index, which search/mod.rs explains.
CREATE TABLE search_units (
    first  INTEGER PRIMARY KEY, -- the ids that it covers
    last   INTEGER NOT NULL,
    unread TEXT NOT NULL, -- JSON
    runs   TEXT NOT NULL  -- JSON
) STRICT;

CREATE TABLE search_bits (
    key  INTEGER PRIMARY KEY, -- the unit's first id times the number of parts, plus the part
    bits BLOB NOT NULL
) STRICT;
