"""Processor time of each reader, on made-up files of the sizes that a large firm has.

python benchmarks/reading.py
"""

import datetime
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np

from hybrid_vrp import read_history, read_problem

HEADER = "date,route,sequence,stop,type,lat,lon,demand,capacity,vehicle,zone\n"
rng = np.random.default_rng(0)


def places(count):
    return [f"{lat:.6f},{lon:.6f}" for lat, lon in (50, 4) + 0.2 * rng.random((count, 2))]


def days(num_days=250, num_routes=32, stops_a_route=24, num_customers=3000):
    """Each date with its rows: 200,000 in all."""
    at = places(num_customers)
    for number in range(num_days):
        date, rows = datetime.date(2025, 1, 1) + datetime.timedelta(number), []
        served = rng.permutation(num_customers)[: num_routes * stops_a_route]
        for route, stops in enumerate(served.reshape(num_routes, -1)):
            rows.append(f"{date},R{route},0,Depot,depot,50.1,4.1,0,200,V{route},\n")
            rows += [
                f"{date},R{route},{i},Café {s},delivery,{at[s]},{s % 9 + 1},200,V{route},{s % 40}\n"
                for i, s in enumerate(stops, start=1)
            ]
        yield date, "".join(rows)


def write_orders(path, count):
    rows = (f"S{i},{at},1,08:00-{12 + i % 6}:00,10\n" for i, at in enumerate(places(count)))
    path.write_text("stop,lat,lon,demand,window,service\ndepot,50.1,4.1,0,,\n" + "".join(rows))
    return ["depot", *(f"S{i}" for i in range(count))]


def write_city(path, side=225):
    """A grid of 50,625 crossings, with the attributes of an OSMnx graph."""
    graph = nx.MultiDiGraph(nx.grid_2d_graph(side, side), crs="epsg:4326")
    for (i, j), data in graph.nodes(data=True):
        data.update(x=str(4 + 0.2 * i / side), y=str(50 + 0.2 * j / side), street_count="4")
    for number, (*_, data) in enumerate(graph.edges(data=True)):
        length = rng.uniform(100, 130)
        data.update(osmid=str(number), name="High Street", highway="residential", oneway="False")
        data.update(
            reversed="False", length=str(length), speed_kph="30", travel_time=str(length / 8)
        )
    nx.write_graphml(nx.convert_node_labels_to_integers(graph), path)


def report(label, read, *arguments, **options):
    start = time.process_time()
    read(*arguments, **options)
    print(f"| {label} | {time.process_time() - start:.2f} |", flush=True)


def main(folder):
    print("| Input | Seconds |\n|---|---|")
    history, orders, matrix = (folder / f"{name}.csv" for name in ("history", "orders", "matrix"))
    (folder / "days").mkdir()
    rows = dict(days())
    history.write_text(HEADER + "".join(rows.values()), encoding="utf-8")
    report("History, 200,000 rows", read_history, history)
    for date, text in rows.items():
        (folder / "days" / f"{date}.csv").write_text(HEADER + text, encoding="utf-8")
    report("The same as a folder of 250 days", read_history, folder / "days")
    write_orders(orders, 30_000)
    report("Orders with windows, 30,000 stops", read_problem, orders, speed=30)
    ids = write_orders(orders, 1000)
    table = rng.uniform(1, 30, (len(ids), len(ids))).round(3).tolist()
    lines = (",".join(map(str, [stop, *row])) for stop, row in zip(ids, table, strict=True))
    matrix.write_text("\n".join([",".join(["km", *ids]), *lines]))
    report("Square matrix, 1,000 stops", read_problem, orders, distances=matrix, speed=30)
    pairs = (f"{a},{b},{table[i][j]}\n" for i, a in enumerate(ids) for j, b in enumerate(ids))
    matrix.write_text("from,to,km\n" + "".join(pairs))
    report("The same as 1,002,001 pairs", read_problem, orders, distances=matrix, speed=30)
    write_city(folder / "city.graphml")
    write_orders(orders, 200)
    report("201,600 street edges, 200 stops", read_problem, orders, roads=folder / "city.graphml")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
