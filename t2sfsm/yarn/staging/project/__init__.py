"""The files of a novel: `novel.toml`, the scripts, the Python module and the save directory."""
