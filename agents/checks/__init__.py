"""What code verifies in a reply and about its sender."""
