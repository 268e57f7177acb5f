"""Write churn.csv, and a later batch whose outcome is not yet known. The customers and their reasons are invented."""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

HERE = Path(__file__).parent
PLAN_FEES = {"basic": 19, "plus": 39, "premium": 69}
GAPS = 0.06


def risk(customer: dict) -> float:
    """The probability of leaving. Region, plan, fee and the day of signing up play no part."""
    log_odds = -3.9
    log_odds += 1.3 * (customer["contract"] == "monthly")
    log_odds += 1.5 * (customer["support_calls"] >= 3)
    log_odds += 1.2 * (customer["logins"] < 4)
    log_odds += 0.9 * (customer["payment"] == "invoice")
    return 1 / (1 + math.exp(-log_odds))


def customer(draw: random.Random, number: int) -> dict:
    plan = draw.choices(list(PLAN_FEES), [5, 3, 2])[0]
    known = {
        "customer_id": f"C{number}",
        "signed_up": date(2021, 1, 1) + timedelta(draw.randrange(1200)),
        "region": draw.choice(["north", "east", "south", "west"]),
        "plan": plan,
        "contract": draw.choices(["monthly", "annual"], [9, 11])[0],
        "payment": draw.choices(["card", "debit", "invoice"], [5, 3, 2])[0],
        "fee": round(PLAN_FEES[plan] * draw.uniform(0.8, 1.2), 2),
        "logins": int(draw.gammavariate(2, 6)),
        "support_calls": int(draw.expovariate(0.6)),
    }
    churned = "yes" if draw.random() < risk(known) else "no"
    gaps = {name: "" for name in ("region", "logins") if draw.random() < GAPS}
    return known | gaps | {"churned": churned}


def write(name: str, customers: list[dict], columns: list[str]) -> None:
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(customers)


def main() -> None:
    draw = random.Random(1)
    customers = [customer(draw, number) for number in range(10001, 13501)]
    columns = list(customers[0])
    write("churn.csv", customers[:3000], columns)
    write("churn-new.csv", customers[3000:], columns[:-1])


if __name__ == "__main__":
    main()
