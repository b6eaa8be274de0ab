"""Usage: lazy_stubs.py OUTPUT LIBRARY PACKAGE PREFIX HEADERS COMPILER...

Writes a C file with a stub (see lazy.h) for each function that starts with PREFIX in HEADERS, a list with commas.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def stub(function: dict[str, Any]) -> str:
    types = [inner["type"]["qualType"] for inner in function.get("inner", []) if inner["kind"] == "ParmVarDecl"]
    parameters = ", ".join(f"__typeof__({kind}) a{i}" for i, kind in enumerate(types)) or "void"
    arguments = ", ".join(f"a{i}" for i in range(len(types)))
    result, name = function["type"]["qualType"].split("(")[0].strip(), function["name"]
    return (f"{result} {name}({parameters}) {{\n    LAZY_FUNCTION(real, library, {name});\n"
            f"    {'' if result == 'void' else 'return '}real({arguments});\n}}\n")


def main(output: str, library: str, package: str, prefix: str, headers: str, *compiler: str) -> None:
    includes = "".join(f"#include <{header}>\n" for header in headers.split(","))
    tree = subprocess.run([*compiler, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", "-"], input=includes,
                          stdout=subprocess.PIPE, text=True, check=True).stdout
    functions = {node["name"]: node for node in json.loads(tree)["inner"]
                 if node["kind"] == "FunctionDecl" and node["name"].startswith(prefix)
                 and node.get("storageClass") != "static" and not node.get("variadic")
                 and "va_list" not in node["type"]["qualType"]}
    Path(output).write_text(f'#include "base/lazy.h"\n{includes}'
                            f'static const LazyLibrary library = {{"{library}", "{package}"}};\n'
                            + "".join(map(stub, functions.values())), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
