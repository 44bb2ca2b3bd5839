"""Carries approved replies out of the desk."""

from desk.home import Home
from tickets import clock
from tickets.mail import outbox
from tickets.models import Reason
from tickets.operations import delivery
from tickets.operations.delivery import Outgoing
from tickets.store import Store


class Postman:
    def __init__(self, home: Home, store: Store, runner: str) -> None:
        self._home = home
        self._store = store
        self._runner = runner

    async def deliver_due(self) -> int:
        """Returns how many replies it dealt with."""
        self._settle_abandoned()
        due = self._store.approvals.due(clock.now())
        for approval in due:
            await self.deliver(approval.id)
        return len(due)

    async def deliver(self, approval_id: int) -> None:
        if outgoing := delivery.start(self._store, self._home.config.desk, approval_id, self._runner):
            self._put_in_outbox(outgoing)

    def _settle_abandoned(self) -> None:
        if delivery.abandoned(self._store):
            with self._store.transaction():
                # Writing the same file again is harmless, so an interrupted write is simply finished.
                for outgoing in delivery.abandoned(self._store):
                    self._put_in_outbox(outgoing)

    def _put_in_outbox(self, outgoing: Outgoing) -> None:
        try:
            outbox.put(self._home.outbox, outgoing.approval, outgoing.raw)
        except OSError as error:
            detail = f"The reply could not be written to outbox/: {error.strerror}."
            delivery.fail(self._store, outgoing.approval, Reason.DELIVERY_FAILED, detail)
        else:
            delivery.finish(self._store, self._home.config.desk, outgoing, "outbox")
