-- For the search filter. Most tickets have the normal priority, and cost this index nothing.
CREATE INDEX tickets_by_priority ON tickets (priority) WHERE priority != 0;
