"""What opens over the workbench: dialogs, the replay and the overview."""
