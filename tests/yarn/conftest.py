from textwrap import dedent

import pytest

from t2sfsm.yarn import Story, transcript


@pytest.fixture
def write_file(tmp_path):
    """Write a file. A script with no `title:` becomes the body of a node named Start."""

    def write_file(text, name="story.yarn"):
        text = dedent(text).strip("\n")
        if name.endswith(".yarn") and "title:" not in text:
            text = f"title: Start\n---\n{text}\n==="
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", "utf-8")
        return path

    return write_file


@pytest.fixture
def load_story(write_file):
    return lambda text, **options: Story.load(write_file(text), **options)


@pytest.fixture
def play_lines(load_story):
    """Play a story or a script's source, and return the text of its lines."""

    def play_lines(story, *choices, **options):
        if isinstance(story, str):
            story = load_story(story)
        events = transcript(story, choices=choices, **options)
        return [event[1] for event in events if event[0] == "line"]

    return play_lines
