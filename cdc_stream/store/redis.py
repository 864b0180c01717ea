"""The Redis backend. Keys are plain hashes named `cdc:{NAMESPACE}:HASH`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from pydantic_core import to_json
from redis.backoff import NoBackoff
from redis.retry import Retry

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.store.backend import COUNTERS, HASHES, Write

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

_PASSING = ("MISCONF", "BUSY", "LOADING", "MASTERDOWN", "TRYAGAIN", "NOREPLICAS")


class RedisBackend:
    durable = True

    def __init__(self, url: str, namespace: str) -> None:
        try:
            parts = urlsplit(url)
            self.name = f"Redis at {parts.hostname}:{parts.port or 6379}"
            # The client's own retries can apply a write twice. The store's are safe.
            self._client: Any = redis.Redis.from_url(
                url, retry=Retry(NoBackoff(), 0), socket_timeout=30, socket_connect_timeout=5
            )
        except ValueError:
            raise CdcError(
                "--state: write the URL as redis://USER:PASSWORD@HOST:PORT/DB, and percent-encode "
                "any / ? # or @ in the password"
            ) from None
        self._keys = {name: f"cdc:{{{namespace}}}:{name}" for name in HASHES + COUNTERS}
        self._append = self._client.register_script("#!lua" + _WRITE)
        # Acknowledging and trimming free memory, so a full server must still accept them.
        self._write = self._client.register_script("#!lua flags=allow-oom" + _WRITE)
        self._check_server()

    def read(self, wanted: Mapping[str, Sequence[str] | None]) -> dict[str, dict[str, bytes]]:
        found: dict[str, dict[str, bytes]] = {name: {} for name in wanted}
        asked = {name: fields for name, fields in wanted.items() if fields is None or len(fields)}
        with self._errors():
            pipeline = self._client.pipeline(transaction=len(asked) > 1)
            for name, fields in asked.items():
                if fields is None:
                    pipeline.hgetall(self._keys[name])
                else:
                    pipeline.hmget(self._keys[name], fields)
            replies = pipeline.execute()
        for (name, fields), reply in zip(asked.items(), replies, strict=True):
            if fields is None:
                found[name] = {field.decode(): value for field, value in reply.items()}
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
        script = self._append if write.push else self._write
        with self._errors():
            index: int = script(keys=list(self._keys.values()), args=[to_json(plan), *values])
        return None if index < 0 else index

    def close(self) -> None:
        self._client.close()

    def _check_server(self) -> None:
        with self._errors():
            info = self._client.info()
        if int(str(info["redis_version"]).split(".")[0]) < 7:
            raise CdcError(f"{self.name} is version {info['redis_version']}: use 7.0 or later")
        # The volatile-* policies evict only keys with an expiry, and ours have none.
        if info["maxmemory_policy"].startswith("allkeys"):
            raise CdcError(
                f"{self.name} may evict this state (maxmemory-policy {info['maxmemory_policy']}): "
                "set it to noeviction"
            )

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
        except (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError) as error:
            raise UnavailableError(f"cannot reach {self.name}: {error}") from None
        except (redis.RedisError, TypeError, OSError) as error:
            passing = any(word in str(error) for word in _PASSING)
            raise (UnavailableError if passing else CdcError)(f"{self.name}: {error}") from None
