"""What mail, chat and feeds put around a message. Names are made of syllables, and are nobody's."""

import base64
import binascii
import functools
import textwrap
from collections.abc import Callable, Sequence
from random import Random

_TEAMS = "Billing, Customer Care, Field Sales, Logistics, Fleet Services, Procurement".split(", ")
_TITLES = "Manager, Senior Analyst, Team Lead, Engineer, Director, Coordinator".split(", ")
_CLOSINGS = "Kind regards, Best, Thanks, Cheers, Yours sincerely, Many thanks".split(", ")
_MOTTOS = [
    "Moving freight across the north since 1962",
    "Proud sponsor of the harbour marathon.",
    '"The best time to plant a tree was twenty years ago."',
    "I work Tuesdays to Fridays and reply within two days.",
    "How did we do? Rate our service",
    "Save paper, think before you print!",
]
_NOTICES = [
    "This message and any attachments are confidential and intended solely for the addressee. If"
    " you received it in error, please notify the sender immediately and delete all copies.",
    "{firm} is authorised and regulated by the financial authority. Calls may be recorded for"
    " training purposes. Registered office: 4 {street} Road.",
    "Opinions expressed here are those of the author and do not necessarily represent {firm}.",
    "Diese E-Mail enthält vertrauliche Informationen. Wenn Sie nicht der richtige Adressat sind,"
    " informieren Sie bitte sofort den Absender und vernichten Sie diese Mail.",
]
_EMOJI = "tada pray sob fire eyes thumbsup white_check_mark rotating_light +1 thinking_face".split()

STYLES = {
    "a closing and a name": "{text}\n\n{closing},\n{name}\n{team} {title}, {firm}",
    "a signature after dashes": "{text}\n-- \n{name}\n{motto}",
    "a signature after a rule": "{text}\n__________\n{name}, {firm}\n{motto}",
    "a signature with no closing": "{text}\n{name}\n{title}, {team}\n{firm} | +44 20 7946 0{n}",
    "a signature and a motto": "{text}\n\n{name}\n{title} at {firm}\n{motto}",
    "a signature of one line": "{text}\n{name} | {team} | {firm}",
    "a first name": "{text}\n- {first}",
    "a signature in lower case": "{text}\n\n{lower}",
    "a signature in capitals": "{text}\n\n{upper}",
    "a signature with contacts": "{text}\n\n{name}\nHead of {team} and partner relations\n"
    "phone: 020 7946 0{n}\nemail: {first}@example.com\n12 {street} Street, second floor",
    "a signature on the same line": "{text} {closing}, {name}, {team} {title}, {firm}",
    "a name on the same line": "{text} -- {name}, {firm} {team}",
    "a German signature": "{text}\n\nMit freundlichen Grüßen\n{name}\nKundendienst der {firm}",
    "an unusual closing": "{text}\n\nStay safe and keep smiling,\n{name}\n{firm} help desk",
    "a greeting and a closing": "Hi {first},\n\n{text}\n\n{closing}\n{name}",
    "a motto": "{text}\n\n{motto}",
    "a phone's footer": "{text}\n\nSent from my {street} phone",
    "a disclaimer": "{text}\n\n{notice}",
    "a wrapped disclaimer": "{text}\n\n{name}\n{firm}\n\n{wrapped_notice}",
    "a banner above": "[EXTERNAL] Mail from outside {firm}. Be careful with links.\n\n{text}",
    "a form": "New request from the {street} portal\nCustomer: {name}\nMessage: {text}\nPlan: gold",
    "a quote below": "{text}\n\nOn 4 Mar 2024 at 09:12, {name} <a@example.com> wrote:\n{quote}",
    "a quote above": "{name} writes:\n{quote}\n\n{text}",
    "a bare quote": "{text}\n{quote}",
    "a quote with no marks": "{text}\n\nOn 4 March, {name} wrote:\n{other}",
    "a quote with no date": "{text}\n\n{name} wrote:\n{other}",
    "a quote on the same line": "{text} On Tue, Mar 5, 2024, {name} wrote: > {other}",
    "a French quote": "{text}\n\nLe 4 mars 2024 à 09:12, {name} a écrit :\n{other}",
    "an original message": "{text}\n\n-----Original Message-----\nFrom: {name}\n\n{other}",
    "a quote under headers": "{text}\n\nFrom: {name}\nSent: 4 March 2024\nTo: {team}\n"
    "Subject: RE: request\n\n{other}",
    "a help desk's history": "{text}\n\n----------\n{name}, Mar 4, 2024, 09:12 GMT\n\n{other}",
    "a forum's quote": "[quote={first}]{other}[/quote]\n{text}",
    "a blog's footer": "{text}\nThe post {other} appeared first on {firm}.",
    "a feed's footer": "{text} Continue reading at {firm} News",
    "a feed's appeal": "{text}\nSubscribe to the {street} newsletter for daily updates.",
    "emoji codes": "{emoji} {text} {emoji}{emoji}",
    "an attachment": "{text}\n\n{encoded}",
}


def _name(draw: Random) -> str:
    return "".join(draw.choice("bdklmnrstv") + draw.choice("aeiou") for _ in range(3)).title()


@functools.cache
def _sender(number: int) -> dict[str, str]:
    draw = Random(number)
    first, street, team = _name(draw), _name(draw), draw.choice(_TEAMS)
    name, firm = f"{first} {_name(draw)}", f"{_name(draw)} {draw.choice(['Ltd', 'Group', 'Bank'])}"
    notice = draw.choice(_NOTICES).format(firm=firm, street=street)
    return {
        "first": first,
        "name": name,
        "firm": firm,
        "street": street,
        "team": team,
        "title": draw.choice(_TITLES),
        "closing": draw.choice(_CLOSINGS),
        "n": f"{number:03}",
        "lower": f"{name}\n{team}, {firm}".lower(),
        "upper": f"{name}\n{team}, {firm}".upper(),
        "notice": notice,
        "wrapped_notice": textwrap.fill(notice),
        "motto": draw.choice(_MOTTOS),
    }


def _uuencoded(data: bytes) -> str:
    lines = (binascii.b2a_uu(data[at : at + 45]).decode() for at in range(0, len(data), 45))
    return f"begin 644 picture.gif\n{''.join(lines)}`\nend"


ENCODINGS: dict[str, Callable[[bytes], str]] = {
    "base64": lambda data: base64.encodebytes(data).decode(),
    "base64 on one line": lambda data: base64.b64encode(data).decode(),
    "base64 for URLs": lambda data: base64.urlsafe_b64encode(data).decode(),
    "uuencode": _uuencoded,
    "hex": lambda data: textwrap.fill(data.hex(), 64),
    "spaced hex": lambda data: textwrap.fill(data.hex(" "), 48),
    "hex in groups": lambda data: textwrap.fill(data.hex(" ", 2).upper(), 40),
}


def with_noise(texts: Sequence[str], styles: Sequence[str], senders: int) -> list[str]:
    """Each sender keeps one of the styles. A quote is of another of the texts."""
    draw, noisy = Random(0), []
    for text in texts:
        sender, other = draw.randrange(senders), draw.choice(texts)
        fields = _sender(sender) | {"text": text, "other": other}
        fields["quote"] = textwrap.indent(textwrap.fill(other), "> ")
        fields["emoji"] = f":{draw.choice(_EMOJI)}:"
        fields["encoded"] = draw.choice(list(ENCODINGS.values()))(draw.randbytes(200))
        noisy.append(STYLES[styles[sender % len(styles)]].format_map(fields))
    return noisy


def with_byline(text: str) -> str:
    sender = _sender(len(text))
    return f"By {sender['name']}, {sender['street']} Staff Writer\n{text}"


def without_last_tenth(text: str) -> str:
    return text[: len(text) * 9 // 10]
