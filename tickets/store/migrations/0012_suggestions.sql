-- These three tables are worked out from the record. Erasure deletes their rows by ticket.

-- What people's choices teach the help centre's search: such a question goes, or does not go, with this article.
CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    approval_id INTEGER REFERENCES approvals,  -- NULL for a reply that was saved as an article
    question TEXT NOT NULL,
    source TEXT NOT NULL,
    is_right INTEGER NOT NULL,
    vector BLOB  -- NULL until the service has read the question
) STRICT;

-- The team's replies, as search compares them.
CREATE TABLE past_replies (
    message_id INTEGER PRIMARY KEY REFERENCES messages,
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    date REAL NOT NULL,
    position INTEGER,  -- the order of indexing; NULL, like the rest, until the service has read the reply
    question_vector BLOB,
    reply_vector BLOB,
    question_terms BLOB,
    reply_terms BLOB
) STRICT;
CREATE INDEX past_replies_by_position ON past_replies (position, date);
CREATE INDEX past_replies_by_date ON past_replies (date);

-- What a ticket that waits for a person is offered. A past reply is only named, so no customer's text is copied.
CREATE TABLE suggestions (
    ticket_id INTEGER PRIMARY KEY REFERENCES tickets,
    message_id INTEGER NOT NULL,  -- the customer's latest message at the time
    basis TEXT NOT NULL,  -- the state of the help centre and the history at the time
    articles TEXT NOT NULL,
    replies TEXT NOT NULL
) STRICT;
