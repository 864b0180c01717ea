"""The set phrases by which mail and feeds introduce what is not their message.

Each is written as the scanner would read it: "e-mail" is two words, and "d'origine" one.
"""

import functools
import itertools

import numpy as np

from cdc_stream.arrays import Hashes, Ints, hashes_of, helper, int64, kernel, mix, starts_of
from cdc_stream.arrays.numbering import slot_of
from cdc_stream.text.characters import FIRST_UNSPACED

PREFIX, GREETING, CLOSING, BARE_CLOSING, FOOTER, NOTICE, ITSELF, LEGAL = (1 << n for n in range(8))
ORIGINAL, FORWARDED, FROM, HEADER, ON, WROTE, WRAPPER, POST, FIRST = (1 << n for n in range(8, 17))
MYSELF = 1 << 17

_PHRASES = {
    GREETING: """hi, hello, hey, dear, good morning, good afternoon, good evening, greetings, hallo,
        guten tag, guten morgen, sehr geehrte, sehr geehrter, bonjour, bonsoir, salut, hola,
        buenos días, buenas tardes, estimado, estimada, buongiorno, salve, olá, bom dia, boa tarde,
        prezado, prezada, beste, geachte, hej, hei, dzień dobry, dobrý den, merhaba, здравствуйте,
        добрый день, привет, 您好, 你好""",
    CLOSING: """regards, best regards, kind regards, kindest regards, warm regards, warmest regards,
        with regards, with best regards, with kind regards, rgds, best wishes, warm wishes, warmly,
        all the best, sincerely, yours sincerely, sincerely yours, yours faithfully, yours truly,
        respectfully, cordially, cheers, thanks, thx, thank you, many thanks, thanks again,
        thanks a lot, thanks so much, with thanks, thanks in advance, thank you in advance,
        thank you very much, thank you so much, thanks and regards, thanks regards,
        thanks for your help, thank you for your help, thank you for your time, take care,
        talk soon, have a nice day, have a great day, mit freundlichen grüßen, freundliche grüße,
        mit freundlichem gruß, mit besten grüßen, viele grüße, beste grüße, liebe grüße,
        schöne grüße, herzliche grüße, grüße, gruß, mfg, danke, vielen dank, cordialement,
        bien cordialement, bien à vous, salutations, sincères salutations, meilleures salutations,
        amicalement, bonne journée, merci, merci avance, merci beaucoup, saludos, un saludo,
        saludos cordiales, un cordial saludo, atentamente, cordialmente, un abrazo, gracias,
        muchas gracias, cordiali saluti, distinti saluti, saluti, un saluto, grazie, atenciosamente,
        cumprimentos, com os melhores cumprimentos, melhores cumprimentos, abraços, obrigado,
        obrigada, met vriendelijke groet, met vriendelijke groeten, vriendelijke groeten, groeten,
        groetjes, mvg, med vänliga hälsningar, med vänlig hälsning, vänliga hälsningar, hälsningar,
        med venlig hilsen, venlig hilsen, med vennlig hilsen, vennlig hilsen, hilsen, mvh,
        ystävällisin terveisin, terveisin, pozdrawiam, z poważaniem, s pozdravem, s pozdravom,
        üdvözlettel, cu stimă, saygılarımla, iyi çalışmalar, με εκτίμηση, с уважением, спасибо,
        с наилучшими пожеланиями, з повагою, terima kasih, hormat saya, trân trọng, בברכה,
        مع التحية, تحياتي, धन्यवाद, सादर, 此致, 祝好, 谢谢, 敬具, よろしくお願いします,
        よろしくお願いいたします, 감사합니다""",
    BARE_CLOSING: "best, yours, ta, br, kr, lg, vg, cdlt, att, ciao, salam, tack",
    FOOTER: """sent from my, sent from mail, sent from outlook, sent from yahoo, sent from gmail,
        sent from samsung, sent from proton, sent with proton, sent via, sent using,
        get outlook for, von meinem, gesendet von, gesendet mit, envoyé de mon, envoyé depuis,
        envoyé à partir de, enviado desde, enviado do meu, enviado de meu, inviato da, inviato dal,
        verzonden vanaf, verstuurd vanaf, skickat från, sendt fra, lähetetty, wysłane z, odesláno z,
        отправлено с, отправлено из, 发自我的, 從我的, read more, read the full, read the rest,
        continue reading, click here to, follow us on, all rights reserved, weiterlesen,
        lire la suite, leer más, seguir leyendo, leggi tutto, leia mais, lees verder,
        читать далее""",
    NOTICE: """confidentiality notice, confidentiality note, if you are not the intended,
        if you have received this, if you received this, please consider the environment,
        please do not reply to this, you are receiving this, you received this message because,
        you received this email because, to unsubscribe from this, this email originated from,
        caution this email, this email has been checked for, this email has been scanned,
        registered in england, sitz der gesellschaft""",
    ITSELF: """this email, this e mail, this mail, this message, this communication,
        this electronic, this transmission, the information, the content, the contents, disclaimer,
        notice, important, confidential, privileged, legal, warning, diese e mail, diese email,
        diese nachricht, diese mail, der inhalt, ce message, ce courriel, cet e mail, cet email,
        ce mail, les informations, este mensaje, este correo, este e mail, este email,
        la información, aviso, questo messaggio, questa e mail, questa email, le informazioni,
        esta mensagem, dit bericht, deze e mail, de informatie, detta meddelande, denne e mail,
        ta wiadomość, это сообщение, данное сообщение""",
    LEGAL: """confidential, privileged, intended, addressee, addressed, recipient, recipients,
        sender, attachments, solely, prohibited, notify, disclosure, unauthorized, unauthorised,
        liability, viruses, vertraulich, vertrauliche, rechtlich, adressat, adressaten, empfänger,
        irrtümlich, absender, confidentiel, confidentiels, confidentielle, confidentielles,
        destinataire, destinataires, expéditeur, jointes, interdite, confidencial, confidenciales,
        confidenciais, destinatario, destinatário, destinatari, exclusivamente, privilegiada,
        remitente, remetente, adjuntos, anexos, prohibida, riservato, riservate, esclusivamente,
        mittente, allegati, vertrouwelijk, vertrouwelijke, geadresseerde, uitsluitend, afzender,
        konfidentiell, mottagaren, fortrolig, modtager, poufne, adresata, конфиденциальную,
        конфиденциальной, адресатом, адресата""",
    ORIGINAL: """original message, reply message, previous message, reply above this line,
        please type your reply above this line, please reply above this line,
        ursprüngliche nachricht, original nachricht, originalnachricht, message origine,
        message original, mensaje original, messaggio originale, mensagem original,
        oorspronkelijk bericht, ursprungligt meddelande, oprindelig meddelelse, opprinnelig melding,
        alkuperäinen viesti, oryginalna wiadomość, původní zpráva, исходное сообщение, 原始邮件""",
    FORWARDED: """forwarded message, begin forwarded message, weitergeleitete nachricht,
        message transféré, mensaje reenviado, messaggio inoltrato, mensagem encaminhada,
        doorgestuurd bericht, пересылаемое сообщение""",
    FROM: "from, von, de, da, van, från, fra, lähettäjä, od, feladó, kimden, от, 发件人, 差出人",
    HEADER: """sent, date, to, cc, subject, gesendet, datum, an, betreff, envoyé, à, objet, enviado,
        enviado el, enviada em, fecha, para, asunto, assunto, inviato, data, a, oggetto, verzonden,
        aan, onderwerp, skickat, till, ämne, sendt, til, emne, lähetetty, aihe, wysłano, do, temat,
        komu, předmět, tárgy, címzett, kime, konu, отправлено, кому, тема, 发送时间, 收件人, 主题,
        送信日時, 宛先, 件名""",
    ON: "on, am, le, el, il, em, op, den, dne, w, dnia, 在",
    WROTE: """wrote, schrieb, écrit, escribió, scritto, escreveu, schreef, skrev, kirjoitti,
        napisał, napisała, pisze, napsal, írta, scris, yazdı, έγραψε, написал, написала, пишет,
        menulis, 写道, 寫道, 작성""",
    MYSELF: """i, i'm, i've, my, me, ich, mein, meine, meinen, mir, je, j'ai, mon, mi, mis, mio,
        mia, meu, minha, ik, mijn, jag, jeg, я, мой, моя, меня""",
    WRAPPER: "begin, end, content type, content transfer, content disposition, mime version",
    POST: "the post, the article, der beitrag, cet article, la entrada, o post",
    FIRST: "appeared first on, first appeared on, erschien zuerst, apparu en premier, primero en",
}


@functools.cache
def phrase_table() -> Hashes:
    """For `phrase_at`: the hash of each phrase and of each start of one, with its kinds."""
    kinds, phrases = [], []
    for kind, listed in _PHRASES.items():
        for phrase in listed.split(","):
            words = phrase.casefold().split()
            if words[0] >= FIRST_UNSPACED and len(words[0]) > 2:
                words = list(map("".join, itertools.pairwise(words[0])))
            kinds.append(kind)
            phrases.append(words)
    table = np.zeros((4096, 2), np.uint64)
    keys = hashes_of(list(itertools.chain.from_iterable(phrases)))
    _fill(table, keys, starts_of(list(map(len, phrases))), np.array(kinds, np.uint64))
    return table


@kernel
def _fill(table: Hashes, keys: Hashes, starts: Ints, kinds: Hashes) -> None:
    for phrase in range(len(kinds)):
        state = np.uint64(0)
        for index in range(starts[phrase], starts[phrase + 1]):
            state = mix(state, keys[index])
            slot = slot_of(table, state)
            table[slot, 0] = state
            table[slot, 1] |= (
                kinds[phrase] if index + 1 == starts[phrase + 1] else np.uint64(PREFIX)
            )


@helper
def phrase_at(table: Hashes, keys: Hashes, tokens: Ints, start: int) -> tuple[int, int]:
    """The kinds of the longest phrase that starts at this token, and where it ends."""
    state, kinds, stop = np.uint64(0), 0, start
    for index in range(start, len(tokens)):
        state = mix(state, keys[np.uint32(tokens[index])])
        found = int64(table[slot_of(table, state), 1])
        if found > PREFIX:
            kinds, stop = found, index + 1
        if not found & PREFIX:
            break
    return kinds, stop
