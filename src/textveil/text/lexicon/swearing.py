"""Slurs and obscenities, which noise must never put into somebody's mouth.

Published lists also hold words such as "abortion", "Muslim" and "table", so these patterns are our own. They
match only words with no common or clinical sense.
"""

import re
import warnings
from functools import cache

from textveil.errors import TextveilWarning

# These turn up in text of every language.
_EVERYWHERE = (
    ".*fuck.* "
    "(bull|horse|dip|bat|ape)?shit(s|ty|tier|tiest|ting|ted|hole.?|head.?|load.?|show|storm|less)? "
    "cunts? nigg(er|a|ah|uh)[sz]? faggots? assholes? bitch(es|y|ing|in|ed)? blowjobs? puss(y|ies) "
    "milfs?"
)
# Patterns between spaces.
_PATTERNS = {
    "en": "(dumb|jack|smart|bad)?ass(es)? arse(s|holes?)? dick(s|heads?)? cock(s|suckers?)? tits? "
    "titt(y|ies) boob(s|ies) cum(ming|shot|s)? piss(ed|es|ing)? bastards? slut(s|ty)? whores? twats? "
    "wank(ers?|ing)? goddam(n|ned|mit|nit) bollocks shite douche(bags?)? scumbags? butthole boners? "
    "clit jizz pricks skanks? wtf stfu lmfao fags? dykes? homos trann(y|ies) shemales? poof(ter)?s? "
    "retard(s|ed)? libtards? mong spaz negro(es)? coons? darkies? gooks? gyp japs? kikes? chinks? "
    "pakis? spics? wetbacks? wogs? ragheads?",
    "ca": "merd(a|es) put(a|es) collons cabró cabrons gilipolles maricon.* maricó cony foll(ar|o)",
    "cs": "kurv.* zkurv.* prdel.* hovn(o|a|em|ě) hajzl.* "
    "(na|po|za|vy|o)?sr(át|al|aný|aně|aná|ané|aček|ačk.*) ser(u|e) [čc][uů]rá[kc].* zmrd.* kund[ayu] "
    "kokot.* píč.* pič[aiou] mrd.* buzer.* buzn.* negr[aůi]? děvk.",
    "da": "røv(hul.*|en)? lort(e|et)? pik(ken)? pis luder(e)? fisse(n)? kusse(n)? knep(pe|per|pet)? "
    "perker.* neger(e|en)? svans bøsserøv",
    "de": "arsch(l[oö]ch.*|es)? ärsche (ge|ver)?fick(en|t|e|er|te[nrs]?|st)? huren? hurens[oö]hne? titten "
    "schlampen? muschi kack(e|en)? fotzen? neger.* wichs(er|en) nutten? piss(e|en|t|er) bumsen pimmel "
    "schwuchteln? möse schei(ss|ß)(e|en|t|egal|dreck)? beschissen.* kanaken? spast(i|en)? missgeburt",
    "el": "μαλ[αά]κ(α|ας|ες|ία|ίες|ια|ιες|ισμ.*) γαμ(ώ|ω|άω|άει|ημέν.*|ήσ.*|ιέ.*|ώτο|ωτο) σκατ[άαόο] "
    "[αά]ρχ[ίι]δι(α)? μουν(ί|ι|ιά|άκι) πουτ[άα]ν.* κ[ώω]λο[υς]? κωλόπαιδ.* καρι[όο]λ.* τσούλα "
    "π[οό][ύυ]στ.* καυλ.* χέσ(ε|τηκα) βυζιά πούτσ.*",
    "es": "mierdas? put[ao]s? putit[ao]s? putear hijueputas? culos? coño coñazo vergas? pinches? "
    "cabr[oó]n(a|es|as)? gilipoll.* mamadas? foll(ar|a|o|an|ando|ado|ada) maric(a|as|[oó]n|ones) "
    "carajos? pendej.* tetas jod(er|e|es|en|a|as|an|id[ao]s?|iendo) pelotud.* bolud.* "
    "cag(ar|o|ó|a|as|an|ad[ao]s?|ando|aste|aron|amos) cojones pollas? ching(ar|a|ad[ao]s?|ón) "
    "culer[ao]s? sudacas? negratas? bolleras?",
    "fi": "vit(tu.*|un|usti|ut.*|ussa) pask(a|aa|an|at|oja|alla|asta|aksi|iainen) perkele(en)? "
    "pers(e|een|eeseen|eestä) mulkku neekeri.* kusipä.* kull(i|ia) lutka nussi.* kyrp.* kyrv.* "
    "huor(a|an|ia|at) pillu.* hintti ryss[äi].*",
    "fr": "merd(e|es|ique|ier|eux|é) putains? putes? culs? cons? connes? connard.? connasses? conneries? "
    "foutre chi(er|é|ant|ante|ottes) salop(e|es|ard|ards|erie|eries) salauds? couill(e|es|on|ons) "
    "bites? encul.* enfoirés? branl(er|e|ette|eur) emmerd.* nègres? négro.? pédés? pd fdp tapettes? "
    "gouines? bougnoules? youpins? niqu(e|er|é)",
    "hu": "kurv.* szar(t|ok|ul|os|rá|ba|ral)? fasz(t|om|a|ok|ság.*|fej)? "
    "(ki|meg|el|le)?basz(ott|ni|ás|d|ta|om|ik) bazd.* bazmeg pics.* punci.* pöcs.* geci.* seggfej.* "
    "pina balfasz buzi.* ribanc.*",
    "id": "kontol memek ngentot entot bangsat bajingan brengsek keparat jancok jancuk lonte perek bencong "
    "goblok",
    "it": "cazz(o|i|a|ata|ate|one|oni)? merd[ae] cul[oi] fig(a|he) fica coglion.* tette stronz.* troi[ae] "
    "puttan.* (va|a)?f?fanculo cag(are|a|ata|ate) minchi.* pompin[oi] fott(ere|ut.|iti) "
    "pisci(are|o|a) froci[o]? zoccol[ae] sborr.* negr[aeio] bastard[aeio] rompicoglioni ricchion[ei] "
    "terron[ei]",
    "nb": "fitte(r|n)? pikk(en)? drittsekk.* kuk(en)? ståpikk faens? ræv(a|hull)? rasshøl hor(e|er|a) "
    "neger(e|en)? knull.* føkk.* soper",
    "nl": "neuk(en|t|te)? geneukt lul kut(je|jes|ten)? hoer(en)? slet(ten|je)? godver(domme)? reet stront "
    "flikkers? klootzak(ken)? klote teef schijt(en)? tieten negers? nikkers? pijpbeurt mongool "
    "kanker(hoer|lijer)",
    "pl": ".*kurw.* kurew.* .*pierd[oa]l.* (za|wy|po|z|prze|roz|na|od|u)?jeb.* c?huj.* "
    "g[oó]wn(o|a|em|ie|ian.*) dup(a|y|ie|ę|ą|ek|sko|ska) kutas.* dziw(ka|ki|ek|kę|ką) pizd.* "
    "cip(a|y|ka|ki|kę) sra(ć|m|ł)? ciot[ay] czarnuch.*",
    "pt": "merdas? porras? put[ao]s? putaria fod(a|as|er|e|eu|id[ao]s?|endo) fud(er|eu|id[ao]s?) caralhos? "
    "cu cuzão bostas? cag(ar|ando|ada|ou) b[ou]cetas? cona vadias? boquete punheta viados? bichas? "
    "sapatão traveco arrombad[ao]s? paneleiros? fdp pqp",
    "ro": "pul(a|ă|ii|e) pizd.* curv(ă|a|e|ele) fut(e|ut|ut.|u|ai|i)? muie c[ăa]cat.* cur(ul)? poponar.*",
    "ru": "бля(дь|ть|д.*)? (на|по|ни|до|о|а)?ху(й|я|е|ё|и).* .*пизд.* "
    "(за|вы|на|по|у|до|про)?[её]б(а|у|л|н|ё).* жоп.* говн.* дерьм.* сук[аиу] сучк.* шлюх.* муда[кч].* "
    "мудил.* (на|по)?хер(ня|ню|ни)? пид[оа]р.* сиськи насрать ублюд.* чурк[аи] хач(и|ей)? "
    "жид(ы|ов|а)? хохл(ы|ов|а) хохол",
    "sh": "(za|od|po|s|na|u|iz)?jeb.* kur(ac|ca|cu|cem|v[aeiou]) pi[čc]k[aeiu] pizd.* govn(o|a) sranj[ea] "
    "peder.*",
    "sk": "kurv.* skurv.* kokot.* pič[aeiu] (na|po|vy|z|do)?jeb.* hovn(o|á) buzer.* chuj.*",
    "sl": "(za|od|po|z)?jeb.* kur(ac|c|ca|b[aeo]) pi[čc]k[aeo] pizd.* sranj[ea] peder čefur.*",
    "sv": "knull.* kuk(en|ar)? fitt(a|an|or) röv(en|hål)? runka.* neger.* negrer arsle[nt]? "
    "hor(a|an|or|unge) slampa subba tuttar blatt(e|ar) svartskall.* bögjävel",
    "tr": "orospu.* (has)?siktir.* sik(eyim|erim|im.*|tiğim.*|iş.*|mek|ik|i|ini)? amcık.* amın[aı] amk "
    "göt(ü|ün|üne|ünü|ten|ünden)? bok(u|a|tan)? piç(i|ler)? ibne.* pezevenk.* yarr?a[kğ].* sürtük "
    "yavşak puşt kahpe taşş?ak",
    "uk": "бля(дь|ть|д.*)? (на|по|ні|до|о)?ху(й|я|є|ї).* .*п[иі]зд.* (за|ви|на|по|у)?[їєе]б(а|у|л|н).* "
    "жоп.* дуп[аиуі] г[іо]вн.* лайн[оа] сук[аиу] сучк.* муда[кч].* (на|по)?хер п[іи]д[оа]р.* курв.* "
    "жид(и|ів|а)? хохл.* кацап.*",
    "ar": "(ال)?(شرموط|منيوك|قحب).* نيك كس(ها|ك|ي)? طيز.* زب(ي|ر)?",
    "fa": "جنده کیر(ی|م)? کونی کسکش کوس لاشی مادرجنده",
    "hi": "chut(iya|iye)? lund (madar|behen|bhen)chod चूत.* चुतिया लंड .*चोद गांड रंडी भोसड.*",
}


@cache
def obscene(language: str) -> re.Pattern[str]:
    """Matches the whole of a lower-case word that must not come out."""
    return re.compile("|".join([*_EVERYWHERE.split(), *_PATTERNS.get(language, "").split()]))


def warn_if_unlisted(language: str) -> None:
    if language not in _PATTERNS:
        message = f"There is no list of obscenities for '{language}', so its vocabulary may hold some."
        warnings.warn(message, TextveilWarning, stacklevel=2)
