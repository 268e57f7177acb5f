"""Write houses.csv, and some houses that have no price yet. The town and its prices are invented."""

import csv
import random
from pathlib import Path

HERE = Path(__file__).parent
NOISE = 15_000


def value(house: dict) -> int:
    """Bedrooms only go with the area, and the heating plays no part."""
    return (
        210_000
        + 45_000 * (house["area"] >= 90)
        + 60_000 * (house["area"] >= 140)
        + 70_000 * (house["district"] == "harbour")
        + 25_000 * (house["built"] >= 2000)
        - 40_000 * (house["condition"] == "poor")
        + 50_000 * (house["district"] == "centre" and house["garden"] == "yes")
    )


def house(draw: random.Random, number: int) -> dict:
    area = round(draw.lognormvariate(4.65, 0.35))
    known = {
        "listing": f"H{number}",
        "district": draw.choices(["centre", "harbour", "hills", "suburbs"], [3, 2, 2, 4])[0],
        "area": area,
        "bedrooms": max(1, round(draw.gauss(area / 35, 0.7))),
        "built": draw.randint(1930, 2023),
        "condition": draw.choices(["poor", "fair", "good"], [1, 3, 3])[0],
        "garden": draw.choice(["yes", "no"]),
        "heating": draw.choice(["gas", "electric", "heat pump"]),
    }
    return known | {"price": round(round(draw.gauss(value(known), NOISE)), -3)}


def write(name: str, houses: list[dict], columns: list[str]) -> None:
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(houses)


def main() -> None:
    draw = random.Random(1)
    houses = [house(draw, number) for number in range(1001, 2021)]
    columns = list(houses[0])
    write("houses.csv", houses[:1000], columns)
    write("houses-new.csv", houses[1000:], columns[:-1])


if __name__ == "__main__":
    main()
