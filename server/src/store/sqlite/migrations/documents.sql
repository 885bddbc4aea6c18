-- A document is its chunks of Automerge, in order. Now and then they are swapped for one.
CREATE TABLE document_chunks (
    id INTEGER PRIMARY KEY,
    canvas TEXT NOT NULL,
    name TEXT NOT NULL,
    bytes BLOB NOT NULL
) STRICT;
CREATE INDEX document_chunks_by_name ON document_chunks (canvas, name);

-- Who made each version, by the server's own account: Automerge's actors are self-declared.
CREATE TABLE document_edits (
    id INTEGER PRIMARY KEY,
    canvas TEXT NOT NULL,
    name TEXT NOT NULL,
    author TEXT NOT NULL,
    at INTEGER NOT NULL,
    version TEXT NOT NULL,
    -- Keystrokes, which later ones by the same author may join.
    typed INTEGER NOT NULL,
    -- The id of the write, and the version that it was answered.
    request TEXT,
    answer TEXT
) STRICT;
CREATE INDEX document_edits_by_name ON document_edits (canvas, name);
