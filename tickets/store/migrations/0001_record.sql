-- Times are seconds since the epoch.

CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
INSERT INTO meta VALUES ('fingerprint_key', hex(randomblob(32)));

-- hash = sha256(the previous event's hash, body). ticket_id and kind repeat the body, for the indexes.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    ticket_id INTEGER,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    hash BLOB NOT NULL
) STRICT;
CREATE INDEX events_by_ticket ON events (ticket_id);

-- AUTOINCREMENT, so that the id of erased content never names anything else.
CREATE TABLE content (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ticket_id INTEGER,
    checksum INTEGER NOT NULL,
    is_json INTEGER NOT NULL,
    salt BLOB NOT NULL,
    data BLOB NOT NULL
) STRICT;
CREATE INDEX content_by_ticket ON content (ticket_id, checksum);

CREATE TABLE tickets (
    id INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    topic TEXT NOT NULL,  -- the subject without Re: and the like, for threading
    customer TEXT NOT NULL,
    customer_name TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    due_at REAL NOT NULL,
    timer_at REAL,
    workers TEXT NOT NULL DEFAULT '[]',
    confidence REAL,
    reason TEXT,
    severity INTEGER NOT NULL DEFAULT 0,
    escalation_id INTEGER,
    guidance_id INTEGER,
    draft_version INTEGER,
    last_message_id INTEGER NOT NULL DEFAULT 0,
    cleared_through INTEGER NOT NULL DEFAULT 0,
    owner TEXT,
    claim INTEGER NOT NULL DEFAULT 0,
    runner TEXT,
    assignee TEXT,
    priority INTEGER NOT NULL DEFAULT 0,
    tags TEXT NOT NULL DEFAULT '[]',
    merged_into INTEGER REFERENCES tickets
) STRICT;
CREATE INDEX tickets_by_status ON tickets (status);
CREATE INDEX tickets_by_urgency ON tickets (status, -severity, -priority, due_at)
    WHERE status = 'escalated' OR status = 'review';
CREATE INDEX tickets_by_customer ON tickets (customer, topic);
CREATE INDEX tickets_by_timer ON tickets (timer_at) WHERE timer_at IS NOT NULL;
CREATE INDEX tickets_by_survivor ON tickets (merged_into) WHERE merged_into IS NOT NULL;

-- Counting a million rows takes 100 ms; these triggers make it free.
CREATE TABLE queue_counts (
    status TEXT PRIMARY KEY,
    tickets INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TRIGGER count_opened AFTER INSERT ON tickets BEGIN
    INSERT INTO queue_counts VALUES (new.status, 1) ON CONFLICT DO UPDATE SET tickets = tickets + 1;
END;
CREATE TRIGGER count_moved AFTER UPDATE OF status ON tickets WHEN old.status != new.status BEGIN
    UPDATE queue_counts SET tickets = tickets - 1 WHERE status = old.status;
    INSERT INTO queue_counts VALUES (new.status, 1) ON CONFLICT DO UPDATE SET tickets = tickets + 1;
END;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    seq INTEGER NOT NULL,  -- the event that wrote it
    content_id INTEGER NOT NULL,
    direction TEXT NOT NULL,
    imported INTEGER NOT NULL,
    date REAL NOT NULL
) STRICT;
CREATE INDEX messages_by_ticket ON messages (ticket_id);

-- Keyed hashes of what identifies a message or a thread. They outlive erasure, so a refetch restores nothing.
CREATE TABLE fingerprints (
    fingerprint BLOB PRIMARY KEY,
    ticket_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A row a message, under its id. Contentless: the text itself is only in `content`.
CREATE VIRTUAL TABLE message_words USING fts5 (words, content = '', tokenize = 'unicode61 remove_diacritics 2');

CREATE TABLE drafts (
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    version INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    content_id INTEGER NOT NULL,
    author TEXT NOT NULL,
    PRIMARY KEY (ticket_id, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE approvals (
    id INTEGER PRIMARY KEY,
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    version INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    approver TEXT NOT NULL,
    release_at REAL NOT NULL,
    state TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    runner TEXT
) STRICT;
CREATE INDEX approvals_by_ticket ON approvals (ticket_id);
CREATE INDEX approvals_by_state ON approvals (state, release_at);

-- What the service wants every operator to know; the TUI shows each as a banner.
CREATE TABLE notices (
    key TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    is_fault INTEGER NOT NULL
) STRICT;
