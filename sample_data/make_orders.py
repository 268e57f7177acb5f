"""Write five months of a shop's orders, a good sixth month and a faulty export of it. All of it is invented."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

HERE = Path(__file__).parent
TAX_RATES = (0.07, 0.19)
GAPS = 0.03


def order(draw: random.Random, number: int, placed: date) -> dict:
    channel = draw.choices(["web", "app", "store"], [5, 2, 3])[0]
    delivery = "pickup" if channel == "store" else draw.choices(["parcel", "express", "pickup"], [6, 3, 1])[0]
    net = round(draw.lognormvariate(3.5, 0.7), 2)
    tax = round(net * draw.choice(TAX_RATES), 2)
    return {
        "order_id": number,
        "placed": placed,
        "shipped": "" if draw.random() < GAPS else placed + timedelta(draw.randrange(4)),
        "channel": channel,
        "delivery": delivery,
        "net": net,
        "tax": tax,
        "total": round(net + tax, 2),
    }


def orders_of(draw: random.Random, month: int, first_number: int) -> list[dict]:
    days = sorted(draw.randint(1, 28) for _ in range(draw.randint(170, 230)))
    return [order(draw, number, date(2024, month, day)) for number, day in enumerate(days, first_number)]


def write(name: str, orders: list[dict]) -> None:
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(orders[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(orders)


def main() -> None:
    draw, number, orders = random.Random(1), 1001, []
    (HERE / "orders").mkdir(exist_ok=True)
    for month in range(1, 7):
        orders = orders_of(draw, month, number)
        number += len(orders)
        write(f"orders/2024-{month:02}.csv" if month < 6 else "orders-new.csv", orders)
    # A faulty export, in which the app has begun to send its totals in cents.
    in_cents = [each | {"total": round(100 * each["total"])} if each["channel"] == "app" else each for each in orders]
    write("orders-broken.csv", in_cents)


if __name__ == "__main__":
    main()
