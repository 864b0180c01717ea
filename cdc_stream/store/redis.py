"""The Redis backend. Keys are plain hashes named `cdc:{NAMESPACE}:HASH`."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from pydantic_core import to_json

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.store.backend import COUNTERS, HASHES, Write
from cdc_stream.store.primary import Primary

# Redis does not roll a script back, so every check comes before the first write.
_WRITE = """
local key = {}
for i, name in ipairs(NAMES) do key[name] = KEYS[i] end
local plan = cjson.decode(ARGV[1])
for _, cell in ipairs(plan.expect) do
  if redis.call('HGET', key[cell[1]], cell[2]) ~= (cell[3] > 0 and ARGV[cell[3]]) then return -1 end
end
for _, cell in ipairs(plan.delete) do redis.call('HDEL', key[cell[1]], cell[2]) end
for _, cell in ipairs(plan.put) do redis.call('HSET', key[cell[1]], cell[2], ARGV[cell[3]]) end
local terms, texts, numbers = plan.terms, {}, {[false] = 0}  -- few counts are distinct
for first = 1, #terms, 1000 do  -- unpack() cannot take many more values
  local last = math.min(first + 999, #terms)
  for _, counter in ipairs({'df', 'tf'}) do
    local old = redis.call('HMGET', key[counter], unpack(terms, first, last))
    local deltas, set, sets, gone = plan[counter], {}, 0, {}
    for i = first, last do
      local text = old[i - first + 1]
      if not numbers[text] then numbers[text] = tonumber(text) or 0 end
      local count = numbers[text] + deltas[i]
      if count == 0 then gone[#gone + 1] = terms[i]
      else
        if not texts[count] then texts[count] = string.format('%d', count) end
        set[sets + 1], set[sets + 2], sets = terms[i], texts[count], sets + 2
      end
    end
    if sets > 0 then redis.call('HSET', key[counter], unpack(set)) end
    if #gone > 0 then redis.call('HDEL', key[counter], unpack(gone)) end
  end
end
if plan.push == '' then return 0 end
local place = redis.call('HINCRBY', key.head, 'last', 1)
redis.call('HSET', key.order, place, plan.push)
redis.call('HSET', key.places, plan.push, place)
return place
""".replace("NAMES", "{'" + "', '".join(HASHES + COUNTERS) + "'}")

# A full server refuses reads that are queued in a MULTI, but not a script that cannot write.
_READ = """#!lua flags=no-writes
local found = {}
for i, fields in ipairs(cjson.decode(ARGV[1])) do
  found[i] = fields == cjson.null and redis.call('HGETALL', KEYS[i]) or {}
  for first = 1, fields == cjson.null and 0 or #fields, 1000 do
    local part = redis.call('HMGET', KEYS[i], unpack(fields, first, math.min(first + 999, #fields)))
    for j = 1, #part do found[i][first + j - 1] = part[j] end
  end
end
return found
"""

_ELSEWHERE = ("MOVED", "READONLY")
"""The command was not carried out, and another server may take it at once."""
_PASSING = "ASK BUSY CLUSTERDOWN MASTERDOWN MISCONF NOREPLICAS TRYAGAIN".split()


class _Script:
    def __init__(self, source: str) -> None:
        self._source = source
        self._sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()

    def run(self, client: Any, keys: Sequence[str], *arguments: bytes) -> Any:
        try:
            return client.evalsha(self._sha, len(keys), *keys, *arguments)
        except redis.exceptions.NoScriptError:
            return client.eval(self._source, len(keys), *keys, *arguments)


_SNAPSHOT = _Script(_READ)
_APPEND = _Script("#!lua" + _WRITE)
# Acknowledging and trimming free memory, so a full server must still accept them.
_CHANGE = _Script("#!lua flags=allow-oom" + _WRITE)


class RedisBackend:
    durable = True

    def __init__(self, url: str, namespace: str) -> None:
        self._keys = {name: f"cdc:{{{namespace}}}:{name}" for name in HASHES + COUNTERS}
        self._primary = Primary(url, self._keys["head"])
        self.name = self._primary.name
        with self._errors():
            self._primary.client(writing=False)

    def read(self, wanted: Mapping[str, Sequence[str] | None]) -> dict[str, dict[str, bytes]]:
        found: dict[str, dict[str, bytes]] = {name: {} for name in wanted}
        asked = {name: fields for name, fields in wanted.items() if fields is None or len(fields)}
        keys, lists = [self._keys[name] for name in asked], list(asked.values())
        if len(asked) == 1 and lists[0]:  # the log's large values are not copied through Lua
            replies = [self._call(lambda client: client.hmget(keys[0], lists[0]))]
        else:
            replies = self._call(lambda c: _SNAPSHOT.run(c, keys, to_json(lists))) if asked else []
        for (name, fields), reply in zip(asked.items(), replies, strict=True):
            if fields is None:
                found[name] = dict(zip(map(bytes.decode, reply[::2]), reply[1::2], strict=True))
            else:
                found[name] = {f: v for f, v in zip(fields, reply, strict=True) if v is not None}
        return found

    def write(self, write: Write) -> int | None:
        values: list[bytes] = []

        def argument(value: bytes | None) -> int:
            if value is None:
                return 0
            values.append(value)
            return len(values) + 1

        plan = {
            "expect": [(*cell, argument(value)) for cell, value in write.expect.items()],
            "put": [(*cell, argument(value)) for cell, value in write.put.items()],
            "delete": write.delete,
            "push": write.push or "",
            "terms": [],
            **(vars(write.deltas) if write.deltas else {}),
        }
        script, keys = _APPEND if write.push else _CHANGE, list(self._keys.values())
        index: int = self._call(lambda c: script.run(c, keys, to_json(plan), *values), writing=True)
        return None if index < 0 else index

    def purge(self) -> None:
        """Redis's own files are its operator's to rewrite."""

    def close(self) -> None:
        self._primary.close()

    def _call(self, command: Callable[[Any], Any], *, writing: bool = False) -> Any:
        def attempt() -> Any:
            client = self._primary.client(writing=writing)
            try:
                return command(client)
            except redis.exceptions.OutOfMemoryError:
                raise
            except redis.RedisError:
                self._primary.forget(client)
                raise

        with self._errors():
            try:
                return attempt()
            except redis.ResponseError as error:
                if error.status_code not in _ELSEWHERE:
                    raise
            return attempt()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError:
            raise CdcError(f"{self.name} refused the user name or password in --state") from None
        except redis.exceptions.OutOfMemoryError:
            raise UnavailableError(
                f"{self.name} is full: raise maxmemory or lower --window"
            ) from None
        except redis.ReadOnlyError:
            raise UnavailableError(
                f"{self.name} is a replica: --state must lead to the primary, as "
                "redis+sentinel:// does"
            ) from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise UnavailableError(f"cannot reach {self.name}: {error}") from None
        except (redis.RedisError, TypeError, OSError) as error:
            passing = getattr(error, "status_code", None) in (*_PASSING, *_ELSEWHERE)
            raise (UnavailableError if passing else CdcError)(f"{self.name}: {error}") from None
