"""The tools that weir is measured against. Each module offers contenders for the chains that it can express."""

from case import Case, Contender
from peers import faust, gnu_radio, liquid, plain, scientific, volk

MODULES = (plain, liquid, volk, faust, scientific, gnu_radio)
COLUMNS = [module.COLUMN for module in MODULES]


def contenders(case: Case, block: int) -> list[Contender]:
    return [contender for module in MODULES for contender in module.contenders(case, block)] if case.chain else []
