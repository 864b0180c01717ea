"""What a field's name says of it."""

import functools
import re

TITLES = ("title", "headline", "subject", "short_description")
BODIES = (
    ("text", "selftext"),
    ("body", "content", "message"),
    ("summary", "description", "abstract"),
)
"""The first group that a record has gives its text."""
RIVALS = BODIES[1]
"""Two of these are ambiguous. Those of the last group add to each other, as in Jira."""
TEXTS = frozenset(TITLES).union(*BODIES)
IDS = ("id", "_id", "guid", "uuid")
TIMES = (
    "timestamp published publishedat createdat created datetime date createdutc createddate"
    " createdtime createdon createddatetime datecreated creationdate pubdate publisheddate"
    " datepublished datetimeopened opened openedat submitted submittedat posted postedat sent"
    " sentat received receivedat receiveddatetime ts time"
).split()
"""By preference, as `bare` gives them."""

TITLE_WORDS = frozenset(TITLES)
TEXT_WORDS = frozenset(
    "text body content message summary description abstract selftext comment comments feedback"
    " review details question complaint narrative tweet post article transcript verbatim".split()
)
TIME_WORDS = frozenset(
    "date time timestamp datetime created published submitted posted sent received opened datum"
    " zeitstempel erstellt horodateur fecha temporal data".split()
)
EDIT_WORDS = frozenset("updated modified edited last".split())
NOT_ARRIVAL_WORDS = frozenset(
    "due birth dob expiry expires expiration resolved solved closed end deleted zone spent total"
    " response resolution duration estimate".split()
)
ASIDE_WORDS = frozenset(
    "user users author authors owner reporter assignee creator requester submitter sender from to"
    " cc name names address email url link links path agent useragent browser company organization"
    " organizations group groups location city signature profile bio status priority issuetype"
    " project category categories tags labels label keywords flair awardings license copyright"
    " disclaimer error errors warnings facets headers".split()
)
"""Such a field tells of a document's people or place. Its words are not the document's."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_LONGEST_LABEL = 5


class Repeat(str):
    """The name given to a column whose heading an earlier column has."""

    heading: str


@functools.lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A field's name, whatever its case and spacing."""
    return re.sub(r"[\s-]+", "_", str(name).strip().casefold())


@functools.lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """`created_at`, `createdAt` and `Created At (UTC)` are one name."""
    return re.sub(r"\(.*\)|[\W_]+", "", str(name).casefold())


@functools.lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a label. A sentence, such as a form's question, gives none."""
    words = tuple(word.casefold() for word in _WORD.findall(str(name)))
    return () if len(words) > _LONGEST_LABEL or "?" in str(name) else words


def is_aside(name: str) -> bool:
    """`user_agent` and `Company name` are; `user_comment` is not."""
    return not ASIDE_WORDS.isdisjoint(words_of(name)[-1:])
