-- A row for each action that was begun. It is written before anything is done, which is what makes an action happen once.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    approval_id INTEGER NOT NULL REFERENCES approvals,
    seq INTEGER NOT NULL,  -- the event that wrote it
    content_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    subject BLOB NOT NULL,  -- a keyed hash of customer, kind and target
    amount INTEGER,  -- minor units
    currency TEXT,
    leaves INTEGER,  -- what remains of the charge after this refund
    key TEXT NOT NULL,  -- the idempotency key
    state TEXT NOT NULL,
    started_at REAL NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 1,
    check_at REAL NOT NULL DEFAULT 0,
    runner TEXT
) STRICT;
CREATE INDEX actions_by_ticket ON actions (ticket_id);
CREATE INDEX actions_by_subject ON actions (subject);
CREATE INDEX actions_by_state ON actions (state);
CREATE INDEX actions_by_day ON actions (currency, started_at);

CREATE INDEX approvals_given_alone ON approvals (id) WHERE approver GLOB 'ai:*';
