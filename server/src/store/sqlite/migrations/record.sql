-- `seq` is the canvas's last event, so that a record cut short is noticed.
CREATE TABLE canvases (
    code TEXT PRIMARY KEY,
    seq INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- `hash` covers the previous hash and `body`. `texts` holds the free text that `body` names by salted hash.
CREATE TABLE events (
    canvas TEXT NOT NULL,
    seq INTEGER NOT NULL,
    subject TEXT,
    body TEXT NOT NULL,
    texts TEXT,
    hash BLOB NOT NULL,
    PRIMARY KEY (canvas, seq)
) STRICT;
CREATE INDEX events_by_subject ON events (canvas, subject, seq) WHERE subject IS NOT NULL;

-- The first answer to each request that changed something.
CREATE TABLE requests (
    key BLOB PRIMARY KEY,
    at INTEGER NOT NULL,
    answer TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    credential TEXT NOT NULL
) STRICT;

CREATE TABLE codes (
    code_hash BLOB PRIMARY KEY,
    terms TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    used INTEGER NOT NULL DEFAULT 0
) STRICT;

-- `canvas` is empty for what belongs to the whole server.
CREATE TABLE blobs (
    canvas TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (canvas, kind, key)
) STRICT;

-- The search index, a cache. A row of `search_text` has the rowid of its item.
CREATE TABLE search_items (
    id INTEGER PRIMARY KEY,
    canvas TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    UNIQUE (canvas, kind, key)
) STRICT;
CREATE VIRTUAL TABLE search_text USING fts5 (title, body, tokenize = 'porter unicode61 remove_diacritics 2');
