"""What a large file under records/ costs: to read once, and for each ticket and refund after that.

python -m benchmarks.records [ROWS]
"""

import resource
import sys
import tempfile
from pathlib import Path

from agents.tools.records.tables import records_in
from benchmarks.help_centre import cpu_seconds


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak / 1e3


def write_charges(folder: Path, rows: int) -> None:
    with (folder / "charges.csv").open("w") as file:
        file.write("email,id,date,amount,currency,card,for,status\n")
        for n in range(rows):
            day = f"{1 + n % 28:02}/{1 + n % 12:02}/2026"
            file.write(f"u{n}@example.org,ch_{n},{day},49.00,USD,Visa ending {1000 + n % 9000},Studio plan,paid\n")


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def before_a_refund() -> None:
            assert records_in(folder).current_table("charges.csv").of_customer("u20@example.org")

        def settle_a_column() -> None:
            assert len(records_in(folder).current_table("charges.csv").column("date").days("03/04/2026")) == 1

        # A small file first, so that the libraries which any file needs are not counted.
        write_charges(folder, 30)
        before_a_refund()
        settle_a_column()
        write_charges(folder, rows)
        before = peak_megabytes()
        first, later, settling = (
            cpu_seconds(before_a_refund),
            cpu_seconds(before_a_refund, 100),
            cpu_seconds(settle_a_column),
        )
        print(f"{rows:,} rows of as many customers, {(folder / 'charges.csv').stat().st_size / 1e6:.0f} MB; CPU time")
        print(f"reading the file           {first:8.1f} s    once, and after each change")
        print(f"settling its date order    {settling:8.1f} s    once, if a cell is ambiguous")
        print(f"fresh facts for a refund   {1000 * later:8.2f} ms")
        print(f"memory added               {peak_megabytes() - before:8.0f} MB   at the peak, beyond a file of 30 rows")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000)
