"""Compiling and playing long Yarn scripts."""

import gc
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from t2sfsm.yarn import Story, transcript

NODE_TEMPLATE = """title: {title}
---
Mae: You have {{$gold}} coins and [b]{{$fame + {n}}}[/b] friends. #line:a{n}
<<set $gold += ({n} - $fame) % 7 * 2>>
<<if $gold > {n} and not visited("{title}")>>
    Bea: That is {{round($gold / 3)}} each.
<<else>>
    => Bea: Not much.
    => Bea: Really? <<if $gold < 5 or $fame == 2>>
<<endif>>
Bea: What now?
-> Buy a pie for {{$gold - 2}} <<if $gold >= 2>> #line:b{n}
    <<set $gold to $gold - 2>>
    <<give Mae pie {{$fame + 1}}>>
-> Boast <<once if $fame < 10>>
    <<set $fame = min($fame + 1, 10)>>
-> Leave
    Mae: Goodbye.
{last}
===
"""


def generate_script(line_count):
    """Return a script of 20-line nodes, in which most lines have an option or an expression."""
    count = line_count // NODE_TEMPLATE.count("\n")
    return "".join(
        NODE_TEMPLATE.format(
            title=f"Node{n}" if n else "Start",
            n=n,
            last=f"<<jump Node{n + 1}>>" if n + 1 < count else "<<stop>>",
        )
        for n in range(count)
    )


def measure_seconds(function):
    gc.collect()
    start = process_time()
    result = function()  # retained, so that freeing it is not timed
    elapsed = process_time() - start
    assert result
    return elapsed


def measure_peak_megabytes(path):
    tracemalloc.start()
    try:
        Story.load(path)
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def measure_cold_start(path):
    program = (
        "import sys, time; from t2sfsm.yarn import Story\n"
        "assert Story.load(sys.argv[1]).lines; print(time.process_time())"
    )
    return float(subprocess.check_output([sys.executable, "-c", program, path]))


def rows():
    with TemporaryDirectory() as directory:
        scripts = {}
        for line_count in (10_000, 100_000):
            path = scripts[f"{line_count:,} lines of options"] = Path(
                directory, f"{line_count}.yarn"
            )
            path.write_text(generate_script(line_count), "utf-8")
        data_directory = os.environ.get("T2SFSM_YARN_DATA")
        if data_directory:
            scripts["lipsum1.yarn"] = next(Path(data_directory).rglob("lipsum1.yarn"))
        times = {name: [] for name in scripts}
        for _ in range(5):
            for name, path in scripts.items():
                times[name].append(
                    (
                        measure_seconds(lambda script_path=path: Story.load(script_path)),
                        measure_cold_start(path),
                    )
                )
        for name, path in scripts.items():
            warm, cold = map(min, zip(*times[name], strict=True))
            yield f"Compile {name}", "t2sfsm", warm, "s"
            yield f"Start Python and compile {name}", "t2sfsm", cold, "s"
            yield f"Peak memory to compile {name}", "t2sfsm", measure_peak_megabytes(path), "MB"
        story, events = Story.load(scripts["10,000 lines of options"]), []
        elapsed = measure_seconds(
            lambda: events.extend(transcript(story)) or events[-1] == ["stop"]
        )
        yield (
            "Play a line, command or menu with no window",
            "t2sfsm",
            elapsed / len(events) * 1e6,
            "µs",
        )
