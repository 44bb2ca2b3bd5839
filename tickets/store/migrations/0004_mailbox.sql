-- How far each IMAP folder has been read. Its name is a keyed hash of login and folder.
CREATE TABLE mailboxes (
    name BLOB PRIMARY KEY,
    numbering TEXT NOT NULL,  -- the server and its UIDVALIDITY, under which alone the UIDs mean anything
    last_uid INTEGER NOT NULL,
    past_through INTEGER NOT NULL,  -- the last UID that was there at the first connection
    renumbered_through INTEGER NOT NULL  -- the last UID that was there when the numbering changed
) STRICT, WITHOUT ROWID;

-- Keyed hashes of the mail that was there at the first connection, to know it again under new UIDs.
CREATE TABLE mailbox_past (
    fingerprint BLOB PRIMARY KEY
) STRICT, WITHOUT ROWID;
