"""What synthetic labels say: dictionary words, real and invented brands, quantities and prices."""

import random
import string
from collections.abc import Callable
from pathlib import Path

from shelfread.training.alphabet import ALPHABET

UNITS = "g g g kg ml ml mL L l cl oz OZ lb LB mg % % % x ct pk Stk. gr kcal cm mm er °C".split()  # noqa: SIM905
TRAILING = ",,,,....::!!?;*-)'\"/+"
WRAPS = ["()", '""', "[]", "''", "--", "**"]
MIXED_CASE: tuple[Callable[[str], str], ...] = str.lower, str.lower, str.capitalize, str, str.upper
LANGUAGE_WEIGHTS = {"en": 20, "de": 3, "fr": 3, "it": 3}
RAISED = "\x01"  # in a price, the characters after this mark are printed small and high


def log_uniform(low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def digits(count: int) -> str:
    return "".join(random.choices(string.digits, k=count))


def number() -> str:
    whole = str(int(log_uniform(1, 1200)))
    return whole + random.choice(".,") + digits(random.choice((1, 1, 2))) if random.random() < 0.3 else whole


def price() -> str:
    whole = random.choice(
        (
            "0",
            "1",
            *(str(random.randint(1, 9)) for _ in range(3)),
            str(random.randint(10, 39)),
            str(int(log_uniform(2, 2000))),
        )
    )
    cents = random.choice(("99", "95", "49", "00", digits(1) + "9", digits(1) + "0", digits(2), digits(2), digits(2)))
    roll = random.random()
    if roll < 0.04:
        return random.choice((cents + "¢", cents + "p", whole + ".-", whole + ",-", "-." + cents))
    if roll < 0.08:
        return str(random.randint(1, 99)) + random.choice(".,") + digits(2) + "0"
    amount = whole + random.choice((".", ".", ",", RAISED, RAISED, RAISED, RAISED, "." + RAISED, "," + RAISED)) + cents
    return random.choice(("", "", "", "", "", "$", "$", "€", "£")) + amount if roll < 0.72 else amount + "€"


def contents() -> list[str]:
    """How much a pack holds, as the law has it printed."""
    metric, imperial = random.choice(("g", "g", "kg", "ml", "L")), random.choice(("oz", "oz", "fl oz", "lb"))
    amount = random.choice(
        (f"{number()} {imperial} ({number()}{random.choice(('', ' '))}{metric})", f"{number()} {metric}℮")
    )
    return f"{random.choice(('net wt', 'net wt.', 'net', 'netto', 'peso neto', 'poids net', ''))} {amount}".split()


class Phrases:
    def __init__(self, folder: Path) -> None:
        lists = {path.stem: path.read_text("utf-8").splitlines() for path in sorted(folder.glob("*.txt"))}
        self.brands = lists.pop("brands")
        self.languages = [words for name, words in lists.items() for _ in range(LANGUAGE_WEIGHTS.get(name, 1))]

    def word(self, language: list[str]) -> str:
        roll = random.random()
        if roll < 0.06:  # the short words that join others
            return random.choice(language[:60])
        if roll < 0.73:
            return language[int(len(language) * random.random() ** 2.5)]
        if roll < 0.8:  # invented brand
            a, b = random.choice(language), random.choice(random.choice(self.languages))
            return a[: random.randint(1, 5)] + b[-random.randint(2, 6) :]
        if roll < 0.83:
            return "".join(random.choices(string.ascii_lowercase, k=random.randint(1, 8)))
        if roll < 0.85:
            return (
                random.choice(language)
                + random.choice(("-", "-", "/", "&", "'", ".", "", ""))
                + random.choice(language)
            )
        return self.figure(language)

    def figure(self, language: list[str]) -> str:
        makers: tuple[tuple[int, Callable[[], str]], ...] = (
            (24, lambda: number() + random.choice(UNITS)),
            (18, number),
            (5, lambda: random.choice(("100", "100", "0", "50", number())) + "%"),
            (12, lambda: price().replace(RAISED, "")),
            (9, lambda: digits(random.randint(3, 13))),
            (
                8,
                lambda: "".join(
                    random.choices(string.ascii_uppercase + string.digits * 2 + "-", k=random.randint(2, 9))
                ),
            ),
            (
                5,
                lambda: random.choice("-./:").join(
                    digits(random.choice((2, 2, 3, 4))) for _ in range(random.randint(2, 3))
                ),
            ),
            (4, lambda: f"{random.randint(2, 24)}x{number()}{random.choice(UNITS)}"),
            (
                3,
                lambda: (
                    random.choice(("www.", "", "@", "#"))
                    + random.choice(language)
                    + random.choice((".com", ".de", ".ch", ""))
                ),
            ),
            (6, lambda: random.choice(UNITS + list("&&&&+=$€"))),
            (3, lambda: random.choice("+-") + str(random.randint(1, 80)) + "%"),
            (3, lambda: price().replace(RAISED, "") + "/" + random.choice(UNITS)),
            (5, lambda: "".join(random.choices(ALPHABET[1:], k=random.randint(2, 6)))),
        )
        return random.choices([maker for _, maker in makers], [weight for weight, _ in makers])[0]()

    def line(self, count: int) -> list[str]:
        if random.random() < 0.18:
            words = random.choice(self.brands).split()
            words = words[random.randrange(max(1, len(words) - count + 1)) :][:count]
        else:
            language = random.choice(self.languages)
            words = [self.word(language) for _ in range(count)]
            if count > 1 and random.random() < 0.14:  # a quantity, with a space before its unit
                place = random.randrange(count - 1)
                words[place : place + 2] = number(), random.choice(UNITS)
            elif count > 2 and random.random() < 0.06:
                words = contents()[:count]
        case = random.choices((str.upper, str.capitalize, str.lower, None), (42, 30, 16, 12))[0]
        return [self.decorate(word[:22], case) for word in words]

    @staticmethod
    def decorate(word: str, case: Callable[[str], str] | None) -> str:
        if word[:1].isalpha() or random.random() < 0.3:
            word = (case or random.choice(MIXED_CASE))(word)
        roll = random.random()
        if roll < 0.07:
            return word + random.choice(TRAILING)
        if roll < 0.08:
            left, right = list(random.choice(WRAPS))
            return random.choice((left + word + right, left + word))
        if roll < 0.095:
            return word + ("'S" if word.isupper() else "'s")
        if roll < 0.105:
            return word + random.choice("®™")
        return word
