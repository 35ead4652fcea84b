# Written by `microsvm export`. Export again rather than edit it.
"""Links the board's archive, which PlatformIO does not pick by Arduino's rule."""

from pathlib import Path

from SCons.Script import DefaultEnvironment, Dir

env = DefaultEnvironment()
words = env.subst("$CCFLAGS $CFLAGS $LINKFLAGS").split()
flags = dict(word.split("=", 1) for word in words if word.startswith("-m") and "=" in word)
mcu, abi = env.BoardConfig().get("build.mcu", ""), flags.get("-mfloat-abi", "soft")
cpu = flags.get("-mcpu", "").split("+")[0]
if flags.get("-march", "").startswith("rv32imac"):
    cpu = "rv32imac"

source = Path(Dir("..").srcnode().abspath, "src")
pattern = "libmicrosvm.a" if abi == "soft" else f"*-{abi}/libmicrosvm.a"
found = [path for name in (mcu, cpu) if name for path in sorted(source.glob(f"{name}/{pattern}"))]
if not found:
    raise SystemExit(f"microsvm: {source} has no archive for {mcu} ({cpu}, {abi} floats)")
env.Append(LIBS=[env.File(str(found[0]))])
