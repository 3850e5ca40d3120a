"""Finding out which kind of server is at a URL, and which model it has."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import urlencode

from lexcount.errors import UsageError, keyword
from lexcount.generation.server.client import Client, Json, Refused
from lexcount.generation.server.dialect import Dialect
from lexcount.generation.server.llama_server import LlamaServer
from lexcount.generation.server.openai_api import OpenAiServer, VllmServer


def discover(client: Client, name: str | None) -> Dialect:
    entry = _entry(client, name)
    if entry.get("owned_by") == "llamacpp":
        with suppress(Refused):  # a proxy may pass on nothing but OpenAI's routes
            properties = client.ask(f"{client.root}/props?{urlencode({'model': entry['id']})}")
            if not entry.get("meta"):  # a server of several models has loaded this one only now
                entry = _entry(client, entry["id"])
            if "total_slots" in properties and entry.get("meta"):
                return LlamaServer(client, entry, properties)
    return (VllmServer if entry.get("owned_by") == "vllm" else OpenAiServer)(client, entry)


def _entry(client: Client, name: str | None) -> Json:
    problem = "lists no model"
    try:
        entries: list[Json] = client.ask(f"{client.api}/models").get("data") or []
    except Refused as refusal:
        entries, problem = [], f"answered with status {refusal.status}"
    if not entries:
        if name is None:
            raise UsageError(
                f"{client.api}/models {problem}; check the URL, and if it is right give "
                f"{keyword('served_model')}"
            )
        return {"id": name}
    found = [e for e in entries if name in (None, e["id"], *(e.get("aliases") or []))]
    if len(found) == 1:
        return found[0]
    names = client.quote(", ".join(str(entry["id"]) for entry in entries))
    problem = "has several models" if name is None else f"has no model {client.quote(name)}"
    raise UsageError(f"{client.root} {problem}; {keyword('served_model')} takes one of {names}")
