"""The words that negate, in each language. Losing one reverses a fact."""

_NEGATIONS = {
    "en": "not no never don't can't didn't doesn't isn't won't wasn't without nothing none nobody nor "
    "neither cannot haven't hasn't hadn't aren't weren't couldn't wouldn't shouldn't mustn't needn't "
    "shan't ain't non nowhere dont cant didnt doesnt isnt wont wasnt havent hasnt arent couldnt "
    "wouldnt hardly barely unable negative denies denied "
    "n't mightn't oughtn't shouldnt werent hadnt aint",
    "ar": "لا لم لن ليس ليست ما غير بدون دون ولا ولم أبدا",
    "bg": "не няма без никога нищо никой нито",
    "bn": "না নয় নেই নি ছাড়া",
    "ca": "no mai res ningú cap ni sense tampoc",
    "cs": "ne není nejsou nikdy nic nikdo ani bez žádný žádná žádné",
    "da": "ikke nej ingen intet aldrig uden hverken",
    "de": "nicht nein kein keine keinen keinem keiner keines nie niemals nichts niemand ohne weder",
    "el": "δεν δε μη μην όχι ποτέ τίποτα κανείς χωρίς ούτε",
    "es": "no nunca jamás nada nadie ni sin ningún ninguna ninguno tampoco",
    "fa": "نه نیست نبود هرگز هیچ بدون",
    "fi": "ei en et emme ette eivät eikä älä ilman",
    "fil": "hindi wala walang huwag di",
    "fr": "ne n pas non jamais rien aucun aucune ni sans personne plus",
    "he": "לא אין בלי ללא אל ולא שלא",
    "hi": "नहीं न ना मत बिना",
    "hu": "nem ne nincs soha semmi senki sem se nélkül",
    "id": "tidak tak bukan belum jangan tanpa",
    "is": "ekki nei aldrei ekkert enginn engin án hvorki",
    "it": "non no mai niente nulla nessuno nessuna nessun né senza neanche",
    "lt": "ne nėra niekada nieko niekas be nei",
    "lv": "ne nē nav nekad nekas neviens bez",
    "mk": "не нема без никогаш ништо никој ниту",
    "ms": "tidak tak bukan belum jangan tanpa tiada",
    "nb": "ikke nei ingen ingenting aldri uten verken",
    "nl": "niet nee geen nooit niets niks niemand zonder noch",
    "pl": "nie nigdy nic nikt ani bez brak żaden",
    "pt": "não nunca jamais nada ninguém nem sem nenhum nenhuma",
    "ro": "nu n niciodată nimic nimeni nici fără niciun nicio",
    "ru": "не нет ни никогда ничего никто без нельзя",
    "sh": "ne nije nisu nisam nema nikad nikada ništa niko nitko ni bez",
    "sk": "nie nikdy nič nikto ani bez žiadny žiadna žiadne",
    "sl": "ne ni nisem niso nikoli nič nihče brez niti",
    "sv": "inte nej ej ingen inget inga ingenting aldrig utan varken",
    "ta": "இல்லை அல்ல வேண்டாம் இல்லாமல்",
    "tr": "değil yok hayır hiç asla hiçbir olmadan",
    "uk": "не ні немає ніколи нічого ніхто без",
    "ur": "نہیں نہ مت بغیر",
    "vi": "không chưa chẳng đừng chả",
}

# Without one of these, what is left of a sentence claims more than the writer did.
_HEDGES = {
    "en": "unless except excluding ruled absent lack lacks unlikely seldom rarely scarcely falsely wrongly "
    "allegedly alleged suspected possibly"
}


def hedges(language: str) -> list[str]:
    return _HEDGES.get(language, "").split()


def negations(language: str) -> list[str]:
    return _NEGATIONS[language].split()
