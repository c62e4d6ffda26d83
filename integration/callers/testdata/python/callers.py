"""Prints a name, a tab and a result on each line."""

import os

import redis

url = f"redis://:{os.environ['CALLER_TOKEN']}@{os.environ['CALLER_REDIS']}"
calls = int(os.environ["CALLER_CALLS"])

for protocol in (2, 3):
    name = f"RESP{protocol}"
    r = redis.Redis.from_url(url, protocol=protocol, socket_timeout=60, socket_connect_timeout=60)
    for _ in range(calls):
        print(f"{name} incr", r.incr("snowflake"), sep="\t")
    for drawn in r.lpop("snowflake", 100):
        print(f"{name} batch", int(drawn), sep="\t")

    pipeline = r.pipeline(transaction=False)
    for _ in range(calls):
        pipeline.incr("snowflake")
    for drawn in pipeline.execute():
        print(f"{name} pipeline", drawn, sep="\t")

    try:
        r.pipeline().incr("snowflake").execute()
    except redis.ResponseError as error:
        print(f"{name} transaction", error, sep="\t")
