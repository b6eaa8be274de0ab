"""The build backend that pip calls (PEP 517): CMake builds the package, and this puts it in a wheel.

It needs no other Python package, so weir installs where there is no registry. $CMAKE_ARGS adds options for CMake.
"""

import base64
import hashlib
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

SOURCES = ["CMakeLists.txt", "LICENSE", "README.md", "machines", "pyproject.toml", "python", "rtl", "runtime", "setup",
           "src", "stdlib", "templates"]
PLATFORM = re.sub("[-.]", "_", sysconfig.get_platform())
TAG = f"cp39-abi3-{PLATFORM}"
WHEEL = f"Wheel-Version: 1.0\nGenerator: weir\nRoot-Is-Purelib: false\nTag: {TAG}\n"


def version() -> str:
    return str(re.findall(r"project\(weir VERSION (\S+)", Path("CMakeLists.txt").read_text("utf-8"))[0])


def metadata() -> bytes:
    return (f"Metadata-Version: 2.1\nName: weir\nVersion: {version()}\n"
            "Summary: A compiler for signal processing: StreamIt programs as fast functions on NumPy arrays\n"
            "License: MIT\nRequires-Python: >=3.9\nRequires-Dist: numpy>=1.22\n"
            "Description-Content-Type: text/markdown\n\n").encode() + Path("README.md").read_bytes()


def build_package(build: Path, prefix: Path) -> None:
    options = [f"-DPython3_EXECUTABLE={sys.executable}"]
    try:
        subprocess.run(["cmake", "-S", ".", "-B", str(build), "-G", "Ninja", *options,
                        *shlex.split(os.environ.get("CMAKE_ARGS", ""))], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        packages = re.findall(r"build_packages=\((.*?)\)", Path("setup").read_text("utf-8"), re.DOTALL)[0].split()
        sys.exit(f"weir: cannot set up the build: {error}\nIt needs a compiler and libraries that pip cannot install. "
                 f"On Debian, as root:\n    apt-get install {' '.join(packages)}")
    subprocess.run(["cmake", "--build", str(build), "--target", "weir"], check=True)
    subprocess.run(["cmake", "--install", str(build), "--strip", "--component", "python", "--prefix", str(prefix)],
                   check=True)


def record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    name, about = f"weir-{version()}-{TAG}.whl", f"weir-{version()}.dist-info"
    with tempfile.TemporaryDirectory() as work:
        prefix = Path(work, "prefix")
        build_package(Path(work, "build"), prefix)
        (prefix / about).mkdir()
        for file, data in {"METADATA": metadata(), "LICENSE": Path("LICENSE").read_bytes(),
                           "WHEEL": WHEEL.encode()}.items():
            (prefix / about / file).write_bytes(data)
        files = {str(path.relative_to(prefix)): path for path in sorted(prefix.rglob("*"), reverse=True)
                 if path.is_file()}
        files[f"weir-{version()}.data/scripts/weir"] = prefix / "weir" / "weir"
        with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
            for file, path in files.items():
                wheel.write(path, file)
            records = "".join(record(file, path.read_bytes()) for file, path in files.items())
            wheel.writestr(f"{about}/RECORD", f"{records}{about}/RECORD,,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"weir-{version()}"
    with tempfile.NamedTemporaryFile() as about, tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as tar:
        Path(about.name).write_bytes(metadata())
        tar.add(about.name, f"{stem}/PKG-INFO")
        for source in SOURCES:
            tar.add(source, f"{stem}/{source}", filter=lambda file: None if "__pycache__" in file.name else file)
    return f"{stem}.tar.gz"
