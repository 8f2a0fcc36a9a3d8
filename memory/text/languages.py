"""Tells a question in another language of Latin script from an English one, by the words that only hold it together.

The index stems every such word as English, so the other forms of a word are worked out for the question instead.
"""

import re
from typing import NamedTuple

import Stemmer

from memory.text import words

_SHORTEST_STEM = 4


class Language(NamedTuple):
    # Question words that English text doesn't have, so that one is proof enough.
    telling: frozenset[str]
    # Those, and articles, pronouns, prepositions, auxiliaries and courtesies.
    function_words: frozenset[str]
    endings: tuple[str, ...]
    stemmer: Stemmer.Stemmer | None

    def forms(self, word: str) -> list[str]:
        """How the index may hold a plain word, and its other inflections."""
        stems = [word, *(word.removesuffix(ending) for ending in self.endings)]
        stems += [words.fold(self.stemmer.stemWord(word))] if self.stemmer else []
        long_enough = [stem for stem in dict.fromkeys(stems) if len(stem) >= _SHORTEST_STEM]
        inflected = [stem + ending for stem in long_enough for ending in ("", *self.endings)]
        return list(dict.fromkeys(map(words.stem, [word, *inflected])))


def _language(stemmer: str | None, endings: str, telling: str, others: str) -> Language:
    asks = frozenset(words.listed(telling))
    rules = Stemmer.Stemmer(stemmer, 0) if stemmer else None
    return Language(asks, asks.union(words.listed(others)), tuple(words.listed(endings)), rules)


_LANGUAGES = (
    _language(
        "german",
        "e en er es em n s t et st",
        "wann wer wie warum wieso weshalb woher wohin wofür womit wem wessen welche welcher welches welchen welchem",
        """wo was wen viel viele der die das den dem des ein eine einen einem einer eines und oder aber ob dass nicht
        ist sind war waren bin wird werden wurde wurden hat haben habe hatte gibt kann kannst können könnte muss müssen
        soll sollen darf ich du er sie es wir ihr man mir mich uns mein meine unser unsere unseren unserem unserer sich
        in im an am auf aus bei beim mit nach von vom zu zum zur für um über bis noch schon denn eigentlich mal bitte
        jemand weiß weißt sagen sag finde findet befindet diese dieser dieses hier jetzt""",
    ),
    _language(
        "spanish",
        "a o e as os es s an en ar er ir amos ado ada",
        "dónde adónde cuándo quién quiénes cuál cuáles cuánto cuánta cuántos cuántas",
        """qué cómo el la los las lo un una unos unas y o pero si no de del a al en con por para sobre es son era fue
        está están estaba hay ha han he tiene tienen tengo tenemos puedo puede puedes podemos debo debe se me te le les
        nos mi mis tu su sus nuestro nuestra nuestros nuestras yo este esto ese esa eso alguien sabe sabes dime decir
        decirme favor encuentra queda ya ahora aquí""",
    ),
    _language(
        "french",
        "e s es ent er ez ons ee x",
        "quand pourquoi combien quel quelle quels quelles quoi lequel laquelle",
        """où qui que qu comment le la les un une des du de et si ne pas à au aux en dans sur pour par avec chez est
        sont était ont ai avons avez y il elle ils on je tu nous vous me se ce cet cette ces ça mon ma mes notre nos
        votre son sa ses peut peux pouvez dois doit faut quelqu'un sait sais savez dire moi trouve trouvent plaît t""",
    ),
    _language(
        "portuguese",
        "a o e as os es s am em ar er ir amos ado ada",
        "onde quem quando qual quais quanto quanta quantos quantas cadê",
        """que como porque o a os as um uma e ou se não de do da dos das em no na nos nas ao com por para pelo pela
        sobre são era foi está estão fica ficam há tem temos tenho posso pode podemos devo eu me você meu minha nosso
        nossa seu sua este esse essa isso alguém sabe dizer favor já agora aqui""",
    ),
    _language(
        "italian",
        "a o e i are ere ire ano ono iamo ato ata",
        "quando perché qual quale quali quanto quanta quanti quante dov'è",
        """dove dov chi che cosa come il lo la i gli le un uno una e o se non di del dello della dei degli delle a al
        alla ai da dal dalla in nel nella con su sul sulla per sono era ha hanno ho abbiamo posso può puoi devo deve si
        ci mi mio mia nostro nostra questo questa qualcuno sa sai dire favore trova trovano""",
    ),
    _language(
        "dutch",
        "e en s t",
        "waar wanneer wie waarom hoeveel welke welk",
        """wat hoe de het een en of dat niet is zijn was wordt worden heeft hebben heb kan kun kunnen moet moeten mag ik
        je jij we wij ze er me mijn ons onze in op aan bij met naar van voor om te over uit die dit deze iemand weet
        vind nog nu hier""",
    ),
    _language(
        "swedish",
        "a e en et er ar or na erna arna orna ene",
        "varför vilken vilket vilka hvor hvornår hvem hvad hva hvordan hvorfor hvilken hvilket hvilke",
        """var när vem vad hur en ett et den det de och og eller att at inte ikke är er har finns finnes kan ska skal
        måste jag jeg du vi man min vår vårt vores i på till til för med av af om från fra som någon noen nogen""",
    ),
    _language(
        "polish",
        "a e i y u o em ie ow om ach ami",
        "gdzie kiedy kto dlaczego czy jaki jaka jakie który która które",
        """co jak ile i lub że nie jest są był była było będzie ma mamy mam może mogę można trzeba się ja my mi nam nasz
        nasza nasze w we na do z ze od dla o po przy za to ten ta ktoś wie proszę znajduje""",
    ),
    _language(
        "turkish",
        "i ı u a e in ın un nin nın nun si sı su da de dan den ler lar leri ları",
        "nerede nereye nereden nasıl neden niye hangi kimde kimin nedir acaba",
        "ne kim kaç zaman mi mı mu bir bu şu ve veya ile için da de var yok ben biz bana bizim lütfen biliyor musun",
    ),
    _language(
        "indonesian",
        "nya kan",
        "apa apakah siapa kapan dimana bagaimana mengapa kenapa berapa",
        "mana di ke dari yang dan atau untuk dengan pada ini itu ada adalah tidak bisa harus saya kita kami tolong",
    ),
    _language(
        None,
        "",
        "đâu không nhiêu",
        "ở nào gì ai khi bao sao là có của cho và với được thì này đó tôi mình chúng bạn biết hỏi vậy ạ",
    ),
)
_UNLISTED = _language(None, "", "", "")
_WORD = re.compile(r"[^\W\d_]+")


def of_question(text: str) -> Language | None:
    """None for English, and where nothing tells."""
    # "MIT" and "LA" are names.
    said = {words.plain(token) for token in words.tokens(words.fold(text)) if len(token) == 1 or not token.isupper()}
    english = max(len(said & words.STOP), 1)

    def evidence(language: Language) -> int:
        return len(said & language.function_words) + len(said & language.telling)

    likeliest = max(_UNLISTED, *_LANGUAGES, key=evidence)
    accented = 0 if text.isascii() else sum(map(_is_accented, set(_WORD.findall(text)))) + ("¿" in text)
    return likeliest if evidence(likeliest) + accented > english + (accented == 1) else None


def _is_accented(word: str) -> bool:
    """With a capital it may be a name, which English text has too."""
    return word.islower() and not word.isascii() and words.is_latin(word)
