"""Made-up names, numbers and prose."""

from random import Random

GLUE = "the the the of of and to in a for is that with on by we as this are be from which our will"
TOPICS = {
    "office": "account agreement annual approval board branch client committee contract customer "
    "deadline delivery department director enclosed following further information insurance "
    "manager meeting month notice office order payment planning please policy project proposal "
    "quarter receive records regarding request review schedule service staff support team update",
    "science": "algorithm analysis approximation bound cell condition constant convergence data "
    "density distribution dynamics effect energy equation estimate experiment field function "
    "given hence limit linear matrix measured method model network observed obtain operator "
    "parameter phase protein quantum random result sample show space spectrum structure theory",
    "technical": "assembly cable capacity coating compliance component connector density design "
    "diameter finish grade housing input length load material maximum minimum nominal operating "
    "output performance power pressure range rating resistance sensor shall standard supply "
    "system temperature test thickness tolerance voltage weight",
    "news": "after bridge campaign city council court crisis economy election families festival "
    "government harbour health hospital leaders market mayor minister new plans police prices "
    "record residents rise said school season storm talks traffic vote warns week wins yesterday",
    "talk": "agenda approach architecture benefits better building challenges code data demo "
    "design example faster future goals growth how ideas introduction key learning lessons next "
    "overview performance problem questions results roadmap solution steps strategy summary why",
}
FIRST = "Ada Amir Anna Ben Carla Chen David Elena Farid Grace Hugo Ines Jonas Kate Leila Marco Nora"
LAST = "Adler Baker Costa Dubois Evans Fischer Garcia Haddad Ito Jensen Khan Lopez Meyer Novak Shaw"
PLACES = "Alder Birch Cedar Harbour Juniper Kestrel Larch Meadow North Orchard Quarry River Summit"
TRADES = "Logistics Systems Foods Energy Partners Labs Insurance Works Studio Medical Supplies"
MONTHS = "January February March April May June July August September October November December"


class Words:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.topic = "office"
        self._decimal_comma = random.random() < 0.3
        self._currency = random.choice(["$", "£", "EUR ", "", ""])

    def pick(self, choices: str) -> str:
        """One of the choices, which are parted by `|`, or else by spaces."""
        return self.random.choice(choices.split("|" if "|" in choices else None))

    def phrase(self, least: int = 2, most: int = 4) -> str:
        count = self.random.randint(least, most)
        return " ".join(self.random.sample(TOPICS[self.topic].split(), count)).capitalize()

    def sentence(self, least: int = 8, most: int = 20, end: str = ".") -> str:
        count = self.random.randint(least, most)
        sources = self.random.choices([GLUE, TOPICS[self.topic]], [2, 3], k=count)
        return " ".join(self.pick(source) for source in sources).capitalize() + end

    def prose(self, least: int = 2, most: int = 5) -> str:
        return " ".join(self.sentence() for _ in range(self.random.randint(least, most)))

    def person(self) -> str:
        return f"{self.pick(FIRST)} {self.pick(LAST)}"

    def company(self) -> str:
        return f"{self.pick(PLACES)} {self.pick(TRADES)} {self.pick('Ltd|Inc.|GmbH||')}".strip()

    def mailbox(self) -> str:
        return f"{self.person().replace(' ', '.')}@{self.pick(PLACES)}.example".lower()

    def address(self) -> list[str]:
        street = f"{self.digits(2)} {self.pick(PLACES)} {self.pick('Street Road Avenue Lane')}"
        return [street, f"{self.pick(PLACES)}{self.pick('ton ford field')} {self.digits(5)}"]

    def digits(self, count: int) -> str:
        return str(self.random.randrange(10 ** (count - 1), 10**count))

    def year(self) -> int:
        return self.random.randint(2005, 2026)

    def date(self) -> str:
        day, month, year = self.random.randint(1, 28), self.pick(MONTHS), self.year()
        return self.pick(f"{day} {month} {year}|{month} {day}, {year}|{day:02}.03.{year}")

    def money(self, digits: int = 3) -> str:
        amount = f"{10 ** self.random.uniform(digits - 2, digits):,.2f}"
        swapped = amount.translate(str.maketrans(",.", ".,"))
        return self._currency + (swapped if self._decimal_comma else amount)

    def measure(self) -> str:
        return f"{self.random.uniform(0, 300):.1f} {self.pick('mm kg V % °C W bar Hz mg')}"

    def formula(self) -> str:
        terms = "f(x) x² A(t) |u| dx/dt 2n log(p) (1 - q) k³ µ H(s, t) [a, b] exp(-r) 1/2 ±c"
        signs = self.random.choices("+-=+<·", k=self.random.randint(2, 6))
        return f"{self.pick(terms)} = " + " ".join(f"{self.pick(terms)} {s}" for s in signs) + " 1"

    def code(self) -> str:
        a, b, c = (self.pick(TOPICS[self.topic]) for _ in range(3))
        lines = f"def {a}({b}, {c}):|int {a}({b}& {c}) {{|return {a}.{b}();|}}|}};|// {a} {b} {c}"
        return self.pick(f"{lines}|{a} = {b}({c}, 0);|for ({a} : {b}) {{|class {a} {{")
