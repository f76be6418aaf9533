"""The titles that people give to the columns of each kind of table."""

from hybrid_vrp.io.header import Vocabulary

_ID = "(id|no|nr|num|number|code|ref)"
_PLACE = "(customer|cust|client|location|site|store|shop|account|shipto|node)"
_VEHICLE = "(vehicles?|trucks?|vans?|drivers?)"
_TIME_UNIT = "(in)?(s|secs?|seconds|m|mins?|minutes|h|hrs?|hours|hhmm)?"
_LENGTH_UNIT = "(in)?(m|km|mi|miles?|(kilo)?met(re|er)s?)?"
_WINDOW = "((time|delivery)?(window|slot)|tw)1?"
_AMOUNT = "(demand|load|quantity|qty)"
_HOLDS = "(vehicle|truck|van)?(capacity|cap|max|maximum|maxload)"
# The loads that have names of their own, and the units that imply them.
_LOADS = {
    "weight": "kgs?|kilos?|lbs?|t|tons?|tonnes?",
    "volume": "m3|cbm|l|lit(re|er)s?|ft3|cuft",
    "pallets": "pallets?",
}


def _load(name: str) -> tuple[str, ...]:
    units = _LOADS[name]
    return (
        f"(demand)?{name}({units})?",
        f"(order|total|gross|numberof){name}({units})?|{_AMOUNT}({units})",
        f"net{name}({units})?|(?=..)({units})",
    )


def _capacity(name: str) -> tuple[str, ...]:
    units = _LOADS[name]
    stem = "pallets?" if name == "pallets" else name
    payload = "|(max)?payload(kgs?|lbs?|t)?" if name == "weight" else ""
    return (f"({_HOLDS}{stem}|{stem}(capacity|limit))({units})?|{_HOLDS}({units}){payload}",)


LOADS = ("demand", *_LOADS)
_CAPACITY = ("capacity(pcs|units)?", "(vehicle|truck|van|max)capacity(pcs|units)?|maxload")

VISITS = Vocabulary(
    {
        "date": (
            "date",
            "(delivery|route|service|plan(ned)?|visit|trip|tour|ship|dispatch)(date|day)|datum",
            "day",
        ),
        "route": ("route", f"route{_ID}", f"routename|(tour|trip|run|round){_ID}?"),
        "sequence": (
            "sequence",
            f"(stop|visit|delivery|route)?seq(uence)?{_ID}?|(stop|visit)order",
            "(stop|drop)(no|nr|num|number)|pos(ition)?",
        ),
        "arrival": (
            f"(actual)?arriv(al|ed)(time|at)?{_TIME_UNIT}",
            "eta|(planned|estimated)arrival(time)?|(delivery|visit)?time|timestamp|deliveredat",
        ),
        "stop": (
            "stop",
            f"stop(id|code|ref)|{_PLACE}{_ID}",
            _PLACE,
            "id",
            f"(stop|{_PLACE})?name",
            "stop(no|nr|num|number)",
            f"order{_ID}",
        ),
        "type": ("type", "(stop|location|node|visit|activity)type", "kind|activity"),
        "lat": ("lat", f"(gps|geo|stop|{_PLACE})?lat(itude)?"),
        "lon": ("lon", f"(gps|geo|stop|{_PLACE})?(lon|lng|long|longitude)"),
        "x": ("x", "xcoord(inate)?|coordx|easting"),
        "y": ("y", "ycoord(inate)?|coordy|northing"),
        "demand": (
            "demand(pcs|units)?",
            "(order|total)?(quantity|qty|load|units|cases|parcels|packages|pieces)(pcs|units)?",
        ),
        **{name: _load(name) for name in _LOADS},
        "capacity": _CAPACITY,
        **{f"capacity_{name}": _capacity(name) for name in _LOADS},
        "vehicle": ("vehicle", f"(vehicle|truck|van)({_ID}|name)?", f"driver({_ID}|name)?"),
        "zone": ("zone", f"zone({_ID}|name)", "area|district|territory"),
        "service": (
            f"service(time|duration)?{_TIME_UNIT}",
            f"((stop|dwell|handling|visit|drop)(time|duration)|unload(ing)?(time)?){_TIME_UNIT}",
            f"(duration|timeonsite|time(at|per)stop){_TIME_UNIT}",
        ),
        "window": (
            f"{_WINDOW}s?",
            "(opening|delivery)hours|appointment(time)?|(delivery|requested|promised|preferred)time",
        ),
        "window_start": (
            f"{_WINDOW}(start|open|from|begin|early)(time)?1?{_TIME_UNIT}",
            f"(earliest(arrival|delivery)?|ready|open(s|ing)?|start|from)(time)?{_TIME_UNIT}"
            "|(time|deliver|delivery)(from|after|start)|notbefore|opens?(at|from)",
        ),
        "window_end": (
            f"{_WINDOW}(end|close|to|until|late)(time)?1?{_TIME_UNIT}",
            f"(latest(arrival|delivery)?|due|clos(e|es|ing)|end|to|until)(time)?{_TIME_UNIT}"
            "|(time|deliver|delivery)(to|until|before|by|end)|notafter|deadline"
            "|closes?at|open(until|till|to)|dueby|cutoff(time)?",
            "duedate",
        ),
        "pinned": (
            "pinned",
            f"pin|(pin|pinned|fixed|required|assigned|allowed|only)(to|to{_VEHICLE}|{_VEHICLE})",
        ),
        "barred": (
            "barred",
            f"(barred|banned|forbidden|excluded?|not|blocked)(from|from{_VEHICLE}|{_VEHICLE})",
        ),
    },
    keys=("stop", "lat", "x"),
    example="stop, lat and lon",
    families=("demand", "capacity"),
)

FLEET = Vocabulary(
    {
        "name": (
            "name|vehicle(name)?",
            f"(vehicle|truck|van){_ID}|truck|van|id",
            "(licen[cs]e|number)?plate|registration",
            "(vehicle|truck)?type",
            "driver(name)?",
        ),
        "count": (
            "count",
            f"(num|no|nr|number)(of)?(vehicles|trucks|vans|available)|{_VEHICLE}count|vehicles",
            "quantity|qty|number",
        ),
        "available": ("available|active|inservice",),
        "capacity": _CAPACITY,
        **{f"capacity_{name}": (*_capacity(name), *_load(name)) for name in _LOADS},
        "fixed_cost": ("fixed(costs?)?(perday)?", "(daily|day|vehicle)(cost|rate)|costperday"),
        "distance_cost": (
            f"(unit)?distancecost{_LENGTH_UNIT}",
            "(cost|rate|price|eur|usd)?(per)?(km|kilomet(re|er)|mile|mi)(?<!^km)(?<!^mi)"
            "|(km|mile)(cost|rate)|costper(unit)?distance|(variable|unit)cost(perkm|permile)?",
        ),
        "shift": ("shift|workinghours|shifttimes",),
        "shift_start": (
            f"(shift(start|from|begin)|(earliest)?(start|departure)|availablefrom|from|earliest)"
            f"(time)?{_TIME_UNIT}",
        ),
        "shift_end": (
            f"(shift(end|to|until)|(latest)?(end|finish)|available(to|until)|to|until|latest"
            f"|latestreturn|returntime)(time)?{_TIME_UNIT}",
        ),
        "max_duration": (
            "(shift(length|duration|h|hrs|hours|min|minutes)|max(imum)?(shift(length)?|hours|minutes"
            f"|(route|shift|working|work)?(duration|time))){_TIME_UNIT}",
        ),
        "max_route_length": (
            f"(max(imum)?(route)?(length|distance|km|miles)|range){_LENGTH_UNIT}",
        ),
        "returns": ("returns?(to)?(depot|base)?|roundtrip",),
        "open": ("open(route|ended)?",),
    },
    keys=("name", "count"),
    example="name, count and capacity",
    families=("capacity",),
)

PAIRS = Vocabulary(
    {
        "from": (f"(from|origin|source|start)(stop|{_PLACE})?{_ID}?|i",),
        "to": (f"(to|destination|dest|target|end)(stop|{_PLACE})?{_ID}?|j",),
        "distances": (
            f"(road|travel|total)?(dist(ance)?s?|length){_LENGTH_UNIT}",
            "km|miles|(kilo)?met(re|er)s",
        ),
        "durations": (
            f"(travel|drive|driving|total)?(durations?|time){_TIME_UNIT}",
            "secs?|seconds|mins?|minutes|hours",
        ),
        "value": ("value|cost",),
    },
    keys=("from",),
    example="from, to and distance",
)
