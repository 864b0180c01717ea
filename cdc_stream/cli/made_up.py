"""Made-up tickets of a made-up shop, for the demo. No real customer wrote any of them."""

import random

TICKETS, DAYS = 2000, 84
_DAY = 86400

# For each subject: what a ticket may say first, and what it may add.
_SUBJECTS = [
    (
        "My parcel has not arrived|The parcel is late|Where is my parcel|Still waiting for delivery"
        " of my parcel|The delivery is overdue",
        "tracking shows no movement|the courier never came|tracking has not updated|the delivery"
        " date has passed|the tracking number leads nowhere",
    ),
    (
        "The {item} came broken|My {item} is damaged|The {item} was cracked in the box|I received"
        " a broken {item}",
        "the box was crushed|the packaging was torn|I have photos of the damage|I need a"
        " replacement|can you send a replacement",
    ),
    (
        "I want to return the {item}|How do I return a {item}|Please send a return label|The"
        " {item} is the wrong size to keep, so it is a return",
        "it is unused|where do I print the label|is return postage free|I would exchange it for"
        " another size|the label will not print",
    ),
    (
        "My refund has not come|When is my refund paid|I am owed a refund|The refund is too small",
        "my bank shows no money back|you promised the money in five days|I only got a voucher|I"
        " want the money, and no voucher",
    ),
    (
        "My card was charged twice|There is a double charge on my card|You took the payment twice"
        "|A second charge is on my statement",
        "the bank confirms both payments|please reverse one charge|my statement shows the same"
        " amount twice|the card payment was duplicated",
    ),
    (
        "I need an invoice|Please send a VAT invoice|The invoice has the wrong company name|Where"
        " can I download the invoice",
        "our accountant needs the VAT number on it|it is for company expenses|a PDF receipt would"
        " do|the receipt shows no VAT",
    ),
    (
        "I forgot my password|I cannot log in|My password is refused|My account is locked",
        "the reset email never comes|the reset link has expired|the login page rejects the new"
        " password|please unlock the account so I can log in",
    ),
    (
        "The app crashes|Your app freezes at checkout|The app will not open|The app shows a blank"
        " screen",
        "it began with the latest update|I reinstalled it on my phone|my phone runs Android|it"
        " crashes on my tablet since the update",
    ),
    (
        "My discount code is invalid|The promo code does not apply|The discount was not taken off"
        "|Has the discount code expired",
        "the code came in your newsletter|the offer said ten percent off|the basket shows the"
        " full price|the price is higher than the offer",
    ),
]
_SURGE = (
    "The strike at the northern depot has stopped my {item}|My order is stuck at the depot because"
    " of the strike|I hear the depot drivers are on strike",
    "when will the strike end|can you ship from another depot|the drivers say the depot is closed",
)
SUBJECTS = len(_SUBJECTS) + 1
_ITEMS = "lamp kettle chair mirror teapot jacket vase blender rug clock".split()
_OPENINGS = "||||Hello! |Hi. ".split("|")


def made_up_tickets(now: float) -> list[dict[str, object]]:
    """Twelve weeks up to `now`. Crashes grow in the last two, and then a strike breaks out."""
    draw, tickets = random.Random(0), list[dict[str, object]]()
    for number in range(TICKETS):
        left = 1 - number / TICKETS
        weights = [3, 2, 2, 2, 1.5, 1, 2, 6 if left < 1 / 7 else 0.8, 1, 4 * (left < 0.07)]
        openings, details = draw.choices([*_SUBJECTS, _SURGE], weights)[0]
        first = draw.choice(openings.split("|")).format(item=draw.choice(_ITEMS))
        more = " and ".join(draw.sample(details.split("|"), draw.randint(1, 2)))
        tickets.append(
            {
                "id": f"made-up-{number + 1}",
                "time": round(now - left * DAYS * _DAY),
                "channel": draw.choice(["chat", "chat", "email", "phone"]),
                "text": f"{draw.choice(_OPENINGS)}{first}, {more} (#{draw.randrange(10**5)})",
            }
        )
    return tickets
