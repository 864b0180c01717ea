"""Every option, defined once: the command line, TOML and `CDC_` variables are built from it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from cdc_stream.errors import CdcError

MAX_CLUSTERS = 5000
STOP_WORDS_EDITION = 2
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

Stemmer = Literal["snowball", "porter", "lemma", "none"]
Method = Literal["refined", "paper"]
"""Each is a module in `clustering/methods`."""


def _split_names(value: object) -> object:
    parts: Any = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(part, str) for part in parts):
        return value
    return tuple(name.strip() for part in parts for name in part.split(",") if name.strip())


def _split_pairs(value: object) -> object:
    pairs = value.split(",") if isinstance(value, str) else value
    if not isinstance(pairs, list):
        return value
    if not all("=" in str(pair) for pair in pairs):
        raise ValueError("write each as NAME=VALUE")
    return dict(str(pair).split("=", 1) for pair in pairs)


def _cluster_count(value: object) -> object:
    if value == "auto":
        return value
    if not str(value).isdecimal() or not 1 <= int(str(value)) <= MAX_CLUSTERS:
        raise ValueError(f"give auto, or a whole number from 1 to {MAX_CLUSTERS}")
    return int(str(value))


Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
Pairs = Annotated[dict[str, Any], BeforeValidator(_split_pairs)]


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True
    )


class Topic(Frozen):
    """A cluster or a theme that the user names in advance."""

    name: str = Field(min_length=1, max_length=200)
    words: Names = ()
    examples: tuple[str, ...] = ()
    level: Literal["cluster", "theme"] = "cluster"

    @model_validator(mode="after")
    def _has_seeds(self) -> Self:
        if not self.words and not self.examples:
            raise ValueError(f"topic '{self.name}' needs `words` or `examples`")
        return self


class Alert(Frozen):
    """A saved question: so many documents of a query or a cluster within minutes, or a rise."""

    name: str = Field(min_length=1, max_length=200)
    query: str | None = None
    cluster: str | None = None
    """The id or the name of a cluster or a theme."""
    count: int = Field(1, ge=1)
    minutes: float = Field(60, gt=0, le=1e7)
    rise: bool = False

    @model_validator(mode="after")
    def _is_one_question(self) -> Self:
        if bool(self.query) == bool(self.cluster):
            raise ValueError(f"alert '{self.name}' needs either `query` or `cluster`")
        if self.rise and self.count > 1:
            raise ValueError(f"alert '{self.name}' takes either `count` or `rise`")
        return self


class TextSettings(Frozen):
    """What decides a text's terms. A state refuses settings that differ from its own."""

    language: str = "auto"
    stemmer: Stemmer = "snowball"
    stop_words: tuple[str, ...] | None = None
    """None stands for the built-in lists."""
    extra_stop_words: tuple[str, ...] = ()
    bigrams: bool = False
    edition: int = 1
    """Of the built-in lists and rules. It is no option: a state keeps its first."""


class Recipe(Frozen):
    """What decides a model, given its documents. A change forces a reselection."""

    method: Method
    clusters: int | Literal["auto"]
    granularity: float
    df_min: int
    alpha: float
    bands: int
    seed: int
    topics: tuple[Topic, ...]

    @property
    def limit(self) -> int | None:
        """On the number of clusters."""
        return None if self.clusters == "auto" else self.clusters


def _option(group: str, default: Any, value: str, description: str, **limits: Any) -> Any:
    extra: dict[str, Any] = {"group": group, "value": value}
    return Field(default, description=description, json_schema_extra=extra, **limits)


_input, _output, _clustering, _meaning, _text, _state = (
    partial(_option, group) for group in "input output clustering meaning text state".split()
)
_stream, _downstream, _kafka, _http, _logging = (
    partial(_option, group) for group in "stream downstream kafka http logging".split()
)


class Settings(Frozen):
    text_field: Names = _input(
        (), "NAME", "The text's fields, such as title,body or post.text. By default they are found."
    )
    id_field: str | None = _input(None, "NAME", "The field that holds the id.")
    timestamp_field: str | None = _input(None, "NAME", "The field that holds the time.")
    date_order: Literal["dmy", "mdy"] | None = _input(
        None, "", "For dates such as 05/03/2024, where the input does not settle it."
    )
    records: str | None = _input(
        None, "PATH", "The list of documents in JSON, such as hits.hits; or a workbook's sheet."
    )
    facets: Names = _input((), "NAME", "Fields to store with each document, for --where and --by.")
    format: Literal["auto", "jsonl", "json", "csv", "tsv", "text", "html", "feed", "mail"] = _input(
        "auto", "", "The input's format. By default its name or its start tells."
    )
    encoding: str = _input("utf-8", "NAME", "The input's encoding, such as cp1252.")
    max_record_bytes: int = _input(4_000_000, "N", "A larger record becomes a dead letter.", ge=1)
    max_bad_share: float = _input(
        0.95, "X", "Stop when a greater share of records is unreadable; 1 never stops.", gt=0, le=1
    )

    out: str = _output("-", "TARGET", "Where answers go: a file, - or kafka://….")
    out_format: Literal["auto", "jsonl", "csv", "avro", "json-schema"] = _output(
        "auto", "", "By default JSON, or CSV for a .csv. The last two need --schema-registry."
    )
    nest: str | None = _output(
        None, "FIELD", "Write each input record, with its answer under this field.", min_length=1
    )
    keep: Names = _output((), "NAME", "Input fields to pass through to the answers, or all.")
    dead_letters: str | None = _output(
        None, "TARGET", "Where unreadable records go: by default TOPIC.dead-letters, or stderr."
    )
    overwrite: bool = _output(False, "", "Replace output files that exist.")

    clusters: Annotated[int | Literal["auto"], BeforeValidator(_cluster_count)] = _clustering(
        "auto", "N|auto", "The most clusters to make."
    )
    granularity: float = _clustering(
        1.0, "X", "With auto: above 1 gives more clusters, below 1 fewer.", ge=0.25, le=4
    )
    method: Method = _clustering("refined", "", "paper is the published algorithm.")
    df_min: int = _clustering(5, "N", "paper: the lowest df of a context word.", ge=1)
    alpha: float = _clustering(2.0, "X", "paper: the ratio between bands of df.", gt=1, le=1000)
    bands: int = _clustering(7, "N", "paper: the number of bands of df.", ge=1, le=64)
    seed: int = _clustering(0, "N", "Seeds the order of sweeps.", ge=0)
    topics: tuple[Topic, ...] = _clustering(
        (), "JSON", "Named topics, each with a name and seed words or examples."
    )

    meaning: bool = _meaning(False, "", "Cluster by meaning too, with a small sentence encoder.")
    encoder: str | None = _meaning(
        None, "NAME|FOLDER", "Another ONNX encoder for --meaning, on the model hub or in a folder."
    )
    vector_field: str | None = _meaning(
        None, "NAME", "The field that holds each document's vector."
    )

    namer: SecretStr | None = _meaning(
        None, "URL", "An OpenAI-compatible endpoint that writes labels. It is sent documents' text."
    )
    namer_model: str = _meaning("default", "NAME", "The model that --namer is asked for.")
    namer_key: SecretStr | None = _meaning(None, "SECRET", "The key for --namer.")

    language: str = _text(
        "auto", "NAME", "Such as german or de. By default each document's function words tell."
    )
    stemmer: Stemmer = _text("snowball", "", "How words are reduced to terms.")
    stop_words: str | tuple[str, ...] | None = _text(
        None, "FILE|none", "Words to drop, in place of the built-in function words."
    )
    extra_stop_words: Names = _text(
        (), "WORD", "Words to drop beside the built-in ones, such as your company's name."
    )
    bigrams: bool = _text(False, "", "Also count each two neighbouring terms.")

    state: SecretStr | None = _state(
        None,
        "URL|FILE",
        "redis://…, rediss://…, redis+sentinel://…, a file, or memory (the default for files).",
    )
    namespace: str = _state(
        "default", "NAME", "Separates pipelines in one store.", pattern=r"^[\w.-]+$", max_length=64
    )

    events: str | None = _stream(
        None, "TARGET", "Where events go: a file, -, kafka://… or a webhook's URL.", repr=False
    )
    window: int = _stream(
        50_000, "N", "How many recent documents to learn from.", ge=10, le=2_000_000
    )
    warm_up: int = _stream(
        10_000, "N", "The first model learns from up to so many waiting documents.", ge=1
    )
    learn_share: float = _stream(
        1.0, "X", "Log and learn only this share; the rest are tagged and counted.", gt=0, le=1
    )
    window_bytes: int = _stream(
        256_000_000, "N", "The most text that the window may hold.", ge=10_000
    )
    store_text: Literal["full", "none"] = _stream(
        "full", "", "none keeps documents' text out of the store and the API."
    )
    until_idle: bool = _stream(False, "", "Stop at the end of the backlog.")
    poll_seconds: float = _stream(300, "X", "How often to poll a feed's URL.", gt=0)

    catalogue: str | None = _downstream(
        None, "TARGET", "Where each cluster and theme goes whenever it changes."
    )
    revisions: str | None = _downstream(
        None, "TARGET", "Where a document's tag goes when a later model changes it."
    )
    webhook_secret: SecretStr | None = _downstream(
        None, "SECRET", "Signs webhooks: whsec_ and then base64."
    )
    notify: SecretStr | None = _downstream(
        None, "URL", "An Apprise URL, to tell people of alerts, new clusters and trending stories."
    )
    alerts: tuple[Alert, ...] = _downstream((), "JSON", "Saved questions that raise an event.")
    dashboard_url: str | None = _downstream(
        None, "URL", "Where people reach the dashboard, for links in alerts. By default --http."
    )

    group: str = _kafka("cdc-stream", "NAME", "The consumer group.", min_length=1)
    exactly_once: bool = _kafka(False, "", "Use transactions (Kafka to Kafka).")
    erase_tombstones: bool = _kafka(False, "", "A tombstone erases the documents of its key.")
    kafka: Pairs = _kafka(
        {}, "NAME=VALUE", "Any kafka-python setting, such as security_protocol=SSL.", repr=False
    )
    kafka_password: SecretStr | None = _kafka(None, "SECRET", "The SASL password.")
    schema_registry: SecretStr | None = _kafka(
        None, "URL", "For Avro and JSON Schema records: https://USER:PASSWORD@HOST:PORT."
    )
    stuck_seconds: float = _kafka(
        120, "X", "A transaction that hangs this long ends the process.", gt=0
    )

    http: str | None = _http(None, "HOST:PORT", "Serve the dashboard and the API here.")
    token: SecretStr | None = _http(
        None, "SECRET", "The API's bearer token; needed to listen beyond loopback."
    )

    log_format: Literal["text", "json"] = _logging("text", "", "The format of logs.")
    quiet: bool = _logging(False, "", "No progress and no closing summary.")

    @model_validator(mode="after")
    def _topics_fit(self) -> Self:
        if len({topic.name for topic in self.topics}) < len(self.topics):
            raise ValueError("two topics have the same name")
        if self.clusters != "auto" and self.clusters < len(self.topics):
            raise ValueError(f"--clusters {self.clusters} is fewer than the named topics")
        return self

    @model_validator(mode="after")
    def _vectors_fit(self) -> Self:
        if self.encoder_name and self.vector_field:
            raise ValueError("give --meaning or --vector-field, not both")
        if (self.encoder_name or self.vector_field) and self.method != "refined":
            raise ValueError("clustering by meaning needs --method refined")
        return self

    @model_validator(mode="after")
    def _outputs_fit(self) -> Self:
        is_framed = self.out_format in ("avro", "json-schema")
        if is_framed and not (self.schema_registry and self.out.startswith("kafka://")):
            raise ValueError(f"--out-format {self.out_format} needs --schema-registry and a topic")
        if self.nest and self.keep:
            raise ValueError("--nest keeps the whole record: leave --keep out")
        if self.out_format == "avro" and self.keep:
            raise ValueError("an Avro answer has no room for --keep: use --nest")
        if len({alert.name for alert in self.alerts}) < len(self.alerts):
            raise ValueError("two alerts have the same name")
        if self.alerts and self.learn_share < 1:
            raise ValueError("alerts would miss the documents that --learn-share passes over")
        return self

    @property
    def encoder_name(self) -> str | None:
        """A folder by its whole path, as a state may be opened from elsewhere."""
        if self.encoder and Path(self.encoder).is_dir():
            return str(Path(self.encoder).resolve())
        return self.encoder or (DEFAULT_ENCODER if self.meaning else None)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate, with an error of one line that names the option."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                problem = f"'{first['loc'][-1]}' is not a setting"
            option = f"{flag(str(first['loc'][0]))}: " if first["loc"] else ""
            raise CdcError(option + problem) from None

    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.model_fields})

    def text_settings(self) -> TextSettings:
        words: tuple[str, ...] | None = None
        if self.stop_words == "none":
            words = ()
        elif isinstance(self.stop_words, tuple):
            words = tuple(sorted({word.casefold() for word in self.stop_words}))
        elif self.stop_words is not None:
            try:
                listed = Path(self.stop_words).read_text("utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise CdcError(f"--stop-words: cannot read it as UTF-8 text: {error}") from None
            words = tuple(sorted(set(listed.replace(",", " ").casefold().split())))
        return TextSettings(
            language=self.language.lower(),
            stemmer=self.stemmer,
            stop_words=words,
            extra_stop_words=tuple(sorted({word.lower() for word in self.extra_stop_words})),
            bigrams=self.bigrams,
            edition=STOP_WORDS_EDITION,
        )


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
