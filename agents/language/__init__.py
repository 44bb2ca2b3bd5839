"""Reading English: words, sentences, amounts and dates, and the models that turn text into vectors."""
