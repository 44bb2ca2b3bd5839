-- What an unanswered ask is about, where the ticket's own vector does not say. It is erased with the ticket's content.
CREATE TABLE question_vectors (
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    checksum INTEGER NOT NULL,  -- of the customer's words for it
    vector BLOB NOT NULL,
    PRIMARY KEY (ticket_id, checksum)
) STRICT;
