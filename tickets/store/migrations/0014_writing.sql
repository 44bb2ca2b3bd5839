-- A message that was split off stays in the record of its first ticket, but no longer in that conversation.
ALTER TABLE messages ADD COLUMN split_into INTEGER REFERENCES tickets;

-- The mails that have left, and are still to be copied to their inbox's Sent folder.
CREATE TABLE sent_copies (
    message_id INTEGER PRIMARY KEY REFERENCES messages,
    inbox TEXT NOT NULL
) STRICT;
