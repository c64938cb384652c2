"""Caps on calls and cost, which hold across resumed runs.

An attempt is charged its worst case before it is sent, and refunded the difference once its usage
is known. One whose outcome is never learned, after a timeout or a kill, therefore stays spent.
"""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from vaxdes.core.endpoint import Endpoint
from vaxdes.core.errors import BudgetSpent
from vaxdes.gateway.cache import Cache

MAIN = "model"  # begins the name of every account that is not a part of another


@dataclass(slots=True)
class Account:
    """What has been spent under one endpoint's caps."""

    name: str
    caps: Endpoint
    calls: int = 0
    cost: float = 0.0
    unsettled: int = 0
    stored: tuple[int, float] = (0, 0.0)  # the calls and cost in the file, when last seen

    def refusal(self, worst: float) -> BudgetSpent | None:
        """Why one more call, which may cost `worst`, cannot be sent now."""
        caps = self.caps
        if caps.max_calls is not None and self.calls >= caps.max_calls:
            reason = f"max_calls is {caps.max_calls}, and {self.calls} calls have been sent"
        elif caps.max_cost is not None and self.cost + worst > caps.max_cost:
            reason = (
                f"max_cost is ${caps.max_cost:g}, ${self.cost:.4f} is spent, "
                f"and the next call could cost ${worst:.4f}"
            )
        else:
            return None
        return BudgetSpent(
            f"{caps.name} has reached its cap: {reason}, counting this folder's earlier runs. "
            "Every reply is saved. Raise the cap and run the same command to go on."
        )


class Ledger:
    """The accounts and unfinished batch jobs of one results folder."""

    def __init__(self, file: Cache) -> None:
        self._file = file
        self._accounts: dict[str, Account] = {}
        self._collected: list[str] = []
        self._changed = False

    def account(self, name: str, caps: Endpoint) -> Account:
        """The account of this name, with what earlier runs spent."""
        if name not in self._accounts:
            sql = "SELECT calls, cost FROM spending WHERE account = ?"
            rows = self._file.query(sql, name)
            calls, cost = rows[0] if rows else (0, 0.0)
            self._accounts[name] = Account(name, caps, calls, cost, stored=(calls, cost))
        return self._accounts[name]

    def post(self, accounts: list[Account], calls: int, cost: float, unsettled: int) -> None:
        """Add to these accounts, in memory until `save`."""
        self._changed = True
        for account in accounts:
            account.calls += calls
            account.cost += cost
            account.unsettled += unsettled

    def open_jobs(self, owner: str) -> list[tuple[str, bytes]]:
        """The id and record of each batch job that was paid for and not collected."""
        sql = "SELECT id, calls FROM jobs WHERE owner = ?"
        return [(row[0], row[1]) for row in self._file.query(sql, owner)]

    def open_job(self, job: str, owner: str, record: bytes) -> None:
        """Store a job and its charges at once, so that a restart collects it."""
        with self._file.writing():
            self._file.query("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", job, owner, record)
            self.save()

    def rename_job(self, old: str, new: str) -> None:
        """Store a job under the id that its provider gave it."""
        self._file.query("UPDATE OR REPLACE jobs SET id = ? WHERE id = ?", new, old)

    def answered(self, keys: list[str]) -> bool:
        """Whether the folder holds a reply to every one of these calls."""
        return len(self._file.find(keys)) == len(keys)

    def close_job(self, job: str) -> None:
        """Forget a job, in the same commit as its refunds."""
        self._collected.append(job)
        self._changed = True

    def save(self) -> None:
        """Add to the file what has changed, and learn what other processes have added."""
        if not self._changed:
            return
        with self._file.writing():
            for account in self._accounts.values():
                calls, cost = account.stored
                [account.stored] = self._file.query(
                    "INSERT INTO spending VALUES (?1, ?2, ?3) ON CONFLICT (account)"
                    " DO UPDATE SET calls = calls + ?2, cost = cost + ?3 RETURNING calls, cost",
                    *(account.name, account.calls - calls, account.cost - cost),
                )
                account.calls, account.cost = account.stored
            for job in self._collected:
                self._file.query("DELETE FROM jobs WHERE id = ?", job)
        self._collected, self._changed = [], False


def spent(path: Path) -> float:
    """The US dollars of every run that kept its spending in this file, where a price was known."""
    with closing(Cache(path, read_only=True)) as file:
        sql = "SELECT total(cost) FROM spending WHERE account GLOB ?"
        return float(file.query(sql, f"{MAIN}*")[0][0])
