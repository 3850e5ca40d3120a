"""Seeded imitations of text for which Debian ships no large sample."""

import json
import random
import time
import uuid


def log_lines(count):
    """A web server's access log, interleaved with an application's."""
    rng = random.Random(1)
    clients = [".".join(str(rng.randrange(1, 255)) for _ in range(4)) for _ in range(50_000)]
    routes = ["api/v2/orders", "api/v2/users", "static/img", "search", "cart/items", "healthz"]
    events = ["INFO request done", "DEBUG cache miss", "WARN slow query", "ERROR upstream reset"]
    now = 1.7e9
    for _ in range(count):
        now += rng.expovariate(20)
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f"{now % 1:.3f}Z"[1:]
        if rng.random() < 0.6:
            client = clients[int(len(clients) * rng.random() ** 3)]
            request = f"GET /{rng.choice(routes)}/{int(rng.paretovariate(0.4)) % 10**7} HTTP/1.1"
            status = rng.choices([200, 304, 404, 500], [85, 9, 5, 1])[0]
            yield f'{client} - - [{stamp}] "{request}" {status} {rng.randrange(90_000)}\n'
        else:
            event = rng.choices(events, [70, 20, 8, 2])[0]
            trace = uuid.UUID(int=rng.getrandbits(128))
            yield f"{stamp} {event} trace={trace} took={rng.lognormvariate(3, 1):.1f}ms\n"


def number_rows(count):
    """Sensor readings as comma-separated integers, decimals and exponents."""
    rng = random.Random(2)
    for row in range(count):
        place = f"{rng.uniform(-90, 90):.5f},{rng.uniform(-180, 180):.5f}"
        yield f"{row},{rng.randrange(500)},{place},{rng.gauss(15, 9):.2f},{rng.random() ** 9:.4e}\n"


def chat_records(paragraphs):
    """JSON Lines of conversations whose messages are runs of real paragraphs, each used once."""
    rng = random.Random(3)
    while paragraphs:
        messages = []
        for role in ("user", "assistant") * rng.randint(1, 4):
            length = 1 if role == "user" else rng.randint(1, 6)
            messages.append({"role": role, "content": "\n\n".join(paragraphs[-length:])})
            del paragraphs[-length:]
        record = {"id": str(uuid.UUID(int=rng.getrandbits(128))), "messages": messages}
        yield json.dumps(record, ensure_ascii=False) + "\n"
