"""The real command in a pseudo-terminal, where Textual runs differently than under its test pilot."""

from benchmarks.terminal import Terminal
from tickets.store import runners


def test_one_packet_of_keys_writes_a_note_and_esc_with_enter_confirms_nothing(desk):
    desk.drafted(text="Zebras.")
    # With a service alive, the screen starts none of its own.
    with runners.running(desk.store.locks, runners.SERVICE), Terminal(desk.command(), 140, 45) as terminal:
        terminal.wait_for("Zebras.", terminal.started)
        terminal.press("nxy\rp", until="urgent")
        terminal.press("\x1b\r", until="neither was used")
    assert desk.store.messages.conversation(1)[-1].text == "xy"
    assert (desk.ticket().status, desk.ticket().priority.name) == ("review", "NORMAL")
